// Says how to get in.

import { h } from '../lib/ui.js';
import { icon } from '../lib/icons.js';
import { logo } from '../parts/frame.js';
import { Marked } from '../parts/tokens.js';

/** @param {{ failure: string }} props with why a link failed or the session ended, or '' */
export function LoggedOutPage({ failure }) {
  return h('main', { class: 'logged-out' }, h('div', { class: 'card' },
    logo(),
    h('h1', {}, 'Log in to DisClaw'),
    failure && h('div', { class: 'notice', role: 'alert' }, icon('alert'), h('p', {}, h(Marked, { text: failure }))),
    h('p', {}, 'As an admin, type ', h('code', {}, '/dashboard'), ' in Discord, and open the link in this browser.'),
    h('p', {}, 'Or ask for a link on the machine where DisClaw runs:'),
    h('pre', {}, h('code', {}, 'disclaw dashboard')),
    h('p', {}, 'On Kubernetes, run that with ', h('code', {}, 'kubectl exec'), '. Under Compose:'),
    h('pre', {}, h('code', {}, 'docker compose exec disclaw disclaw dashboard')),
    h('p', { class: 'small' }, 'A link works once, for ten minutes. The browser then stays logged in for 30 days.')));
}
