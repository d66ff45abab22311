// Finds the page that a path names.

import { h } from './lib/ui.js';
import { pages } from './pages.js';
import { empty } from './parts/bits.js';
/** @import { Page, PageProps } from './pages.js' */

const NotFound = () => [h('h1', {}, 'Not found'), empty('alert', 'There is no such page', 'Check the address, or go to the overview.')];

/** @param {string} path @returns {Pick<Page, 'title' | 'view'> & Pick<PageProps, 'params'>} */
export function pageAt(path) {
  for (const { path: pattern, title, view } of pages) {
    // The parts go into the API's paths, so they hold no dot, slash or escape.
    const match = new RegExp(`^${pattern.replace(/:(\w+)/g, '(?<$1>[\\w-]+)')}$`).exec(path);
    const params = match?.groups ?? {};
    if (match) return { view, params, title: title.replace(/:(\w+)/g, (_, name) => params[name]) };
  }
  return { view: NotFound, params: {}, title: 'Not found' };
}
