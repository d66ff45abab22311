// Line icons on a grid of 24.

import { h } from './ui.js';

const ring = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z';

const shapes = {
  activity: 'M3 12h4l3-7 4 14 3-7h4',
  agents: 'M4 4h6.5v6.5H4zM13.5 4H20v6.5h-6.5zM4 13.5h6.5V20H4zM13.5 13.5H20V20h-6.5z',
  alert: 'M12 4 2.5 20h19zM12 10v4M12 17v.01',
  ask: `${ring}M9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8.4-1.2 1-1.2 1.8M12 16.8v.01`,
  ban: `${ring}M5.7 5.7l12.6 12.6`,
  chart: 'M5 20v-7M12 20V4M19 20V9',
  chat: 'M4 5h16v11h-9l-4 4v-4H4z',
  check: 'm5 12.5 4.5 4.5L19 7.5',
  clock: `${ring}M12 7.5V12l3 2`,
  cross: 'M6 6l12 12M18 6 6 18',
  dark: 'M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z',
  download: 'M12 4v12M7 11l5 5 5-5M5 20h14',
  file: 'M6 3h8l4 4v14H6zM14 3v4h4',
  folder: 'M3 5h6l2 3h10v11H3z',
  globe: `${ring}M3 12h18M12 3c-5 5-5 13 0 18M12 3c5 5 5 13 0 18`,
  leave: 'M10 4H5v16h5M10 12h10M16 8l4 4-4 4',
  light: 'M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM12 2.5v2M12 19.5v2M2.5 12h2M19.5 12h2M5.3 5.3l1.4 1.4M17.3 17.3l1.4 1.4M5.3 18.7l1.4-1.4M17.3 6.7l1.4-1.4',
  next: 'm9.5 6 6 6-6 6',
  pen: 'M4 20l1-4.5L16.5 4 20 7.5 8.5 19z',
  push: 'M12 16V4M7 9l5-5 5 5M5 20h14',
  search: 'M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5 20 20',
  spinner: 'M12 3.5a8.5 8.5 0 1 0 8.5 8.5',
  stop: 'M7 7h10v10H7z',
  terminal: 'm5 7 5 5-5 5M13 18h6',
  tool: 'M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9',
};

/** @typedef {keyof typeof shapes} IconName */

/** @param {IconName} name */
export const icon = (name) => h('svg', { class: `icon icon-${name}`, viewBox: '0 0 24 24', 'aria-hidden': true }, h('path', { d: shapes[name] }));
