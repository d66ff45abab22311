// Light or dark: the system's choice, unless the person has made another.

import { h } from '../lib/dom.js';
import { icon } from '../lib/icons.js';
import { redraw } from '../lib/redraw.js';

const storageKey = 'disclaw-theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

const system = () => (systemIsDark.matches ? 'dark' : 'light');

function apply() {
  document.documentElement.dataset.theme = localStorage.getItem(storageKey) ?? '';
}

export function themeButton() {
  const other = (localStorage.getItem(storageKey) ?? system()) === 'dark' ? 'light' : 'dark';
  const onclick = () => {
    // Going back to what the system says is going back to following it.
    if (other === system()) localStorage.removeItem(storageKey);
    else localStorage.setItem(storageKey, other);
    apply();
    redraw();
  };
  const label = `Switch to ${other}`;
  return h('button', { class: 'button quiet square', 'aria-label': label, title: label, onclick }, icon(other));
}

apply();
addEventListener('storage', apply);
systemIsDark.addEventListener('change', () => redraw());
