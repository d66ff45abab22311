// Light or dark: the system's choice, unless the person has made another.

import { h, Store, useStore } from '../lib/ui.js';
import { icon } from '../lib/icons.js';

const storageKey = 'disclaw-theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

const system = () => (systemIsDark.matches ? 'dark' : 'light');

const theme = new Store('');

function apply() {
  theme.set(localStorage.getItem(storageKey) ?? system());
  document.documentElement.dataset.theme = localStorage.getItem(storageKey) ?? '';
}

export function ThemeButton() {
  const other = useStore(theme) === 'dark' ? 'light' : 'dark';
  const onClick = () => {
    // Going back to what the system says is going back to following it.
    if (other === system()) localStorage.removeItem(storageKey);
    else localStorage.setItem(storageKey, other);
    apply();
  };
  const label = `Switch to ${other}`;
  return h('button', { class: 'button quiet square', 'aria-label': label, title: label, onClick }, icon(other));
}

apply();
addEventListener('storage', apply);
systemIsDark.addEventListener('change', apply);
