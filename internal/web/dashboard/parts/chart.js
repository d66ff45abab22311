// Stacked bars by day. Each series has a pattern beside its colour, and the legend reads out the
// day that the pointer or the arrow keys have picked.

import { h } from '../lib/ui.js';
import { dayName } from '../lib/format.js';

/** @typedef {{ name: string, values: number[] }} Series */

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {number} position of a series */
const swatch = (position) => h('span', { class: `swatch series-${position}` });

/**
 * @param {{ label: string, dates: string[], series: Series[], format: (value: number) => string, leastStep: number,
 *   limit?: number, picked: number, pick: (day: number) => void }} chart
 */
export function chart({ label, dates, series, format, leastStep, limit, picked, pick }) {
  const totals = dates.map((_, day) => sum(series.map(({ values }) => values[day])));
  const highest = Math.max(...totals);
  // A budget far above the bars would flatten them, so it is only named.
  const limitFits = limit !== undefined && limit <= 4 * highest;
  const ticks = ticksUpTo(Math.max(highest, limitFits ? limit : 0), leastStep);
  /** @param {number} value */
  const share = (value) => value / ticks[ticks.length - 1];
  const last = dates.length - 1;
  const readings = series.map(({ name, values }) => `${name} ${format(values[picked])}`);

  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    const day = { ArrowLeft: picked - 1, ArrowDown: picked - 1, ArrowRight: picked + 1, ArrowUp: picked + 1, Home: 0, End: last }[event.key];
    if (day === undefined) return;
    event.preventDefault();
    pick(Math.min(Math.max(day, 0), last));
  };

  return h('figure', { class: 'card chart' },
    h('figcaption', {},
      h('p', { class: 'reading' }, h('span', { class: 'small' }, picked === last ? 'Today' : dayName(dates[picked])), h('strong', {}, format(totals[picked]))),
      h('ul', { class: 'legend' }, series.map(({ name, values }, i) =>
        h('li', {}, swatch(i), h('span', { class: 'line' }, name), h('strong', {}, format(values[picked])))))),
    h('div', {
      class: 'plot', tabindex: 0, role: 'slider', onKeyDown, 'aria-label': label, 'aria-valuemin': 0, 'aria-valuemax': last, 'aria-valuenow': picked,
      'aria-valuetext': `${dayName(dates[picked])}: ${format(totals[picked])}. ${readings.join(', ')}`,
    },
    ticks.map((tick) => h('div', { class: 'gridline', style: { '--at': share(tick) } }, h('span', {}, format(tick)))),
    dates.map((_, day) => h('div', { class: day === picked ? 'day picked' : 'day', onPointerDown: () => pick(day), onPointerMove: () => day === picked || pick(day) },
      h('div', { class: 'stack', style: { '--share': share(totals[day]) } },
        series.map(({ values }, i) => values[day] > 0 && h('div', { class: `series-${i}`, style: { '--share': values[day] / totals[day] } }))))),
    limit !== undefined && h('div', { class: limitFits ? 'limit' : 'limit beyond', style: { '--at': Math.min(share(limit), 1) } },
      h('span', {}, `Daily budget ${format(limit)}`, !limitFits && ', above this scale'))),
    h('div', { class: 'dates', 'aria-hidden': true }, [0, 1, 2, 3].map((third) => {
      const day = Math.round((last * third) / 3);
      return h('span', { style: { '--at': (day + 0.5) / dates.length } }, dayName(dates[day]));
    })));
}

/** Returns round values from 0 to at least the highest. @param {number} highest @param {number} leastStep */
function ticksUpTo(highest, leastStep) {
  const rough = Math.max(highest / 4, leastStep);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, i) => i * step);
}
