// The messages that run and wait.

import { h, useState } from '../lib/ui.js';
import { since } from '../lib/format.js';
import { toMessage } from '../lib/links.js';
import { exact, prose } from '../lib/text.js';
import { cancelButton, stopButton } from './act.js';
import { empty, mark, section, ticking } from './bits.js';
import { Marked } from './tokens.js';
/** @import { Job } from '../data/types.js' */
/** @import { Shared } from '../data/shared.js' */

/** More waiting messages are folded, so that what has finished stays in sight. */
const mostUnfolded = 5;

/** @param {{ shared: Shared }} props */
export function Queue({ shared: { queue: { running, waiting, waiting_count }, questions } }) {
  const [unfolded, setUnfolded] = useState(false);
  if (running.length + waiting.length === 0) {
    return section('Queue', false, empty('check', 'Nothing is running or waiting', 'A message shows here as soon as an agent gets it.'));
  }
  const unlisted = waiting_count - waiting.length;
  return section('Queue', unlisted > 0 && h('span', { class: 'small' }, `${unlisted} more wait behind these`),
    h('ul', { class: 'card rows queue' },
      running.map((job) => row(job, questions.some(({ message }) => message === job.id) ? 'asking' : 'running')),
      (unfolded ? waiting : waiting.slice(0, mostUnfolded)).map((job) => row(job, 'queued'))),
    waiting.length > mostUnfolded && h('button', { class: 'button quiet wide', 'aria-expanded': unfolded, onClick: () => setUnfolded(!unfolded) },
      unfolded ? 'Show fewer' : `Show ${waiting.length - mostUnfolded} more`));
}

/** @param {Job} job @param {string} state */
function row(job, state) {
  const waits = state === 'queued';
  return h('li', { key: job.id },
    h('a', { class: 'row', href: toMessage(job.id) },
      mark(state),
      h('span', { class: 'grow' },
        h('span', { class: 'line' }, h('strong', {}, job.agent), ' ', prose(job.text)),
        // What an agent does changes often, and on one line it moves no button.
        h('span', { class: waits ? 'small' : 'small line' }, job.task && `Task ${job.task} · `, waits ? h(Marked, { text: job.status }) : exact(job.status))),
      h('span', { class: 'small number' }, ticking(() => since(job.since)))),
    waits ? cancelButton(job.id) : stopButton(job.id));
}
