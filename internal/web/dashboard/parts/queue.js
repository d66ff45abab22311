// The messages that run and wait.

import { h } from '../lib/ui.js';
import { since } from '../lib/format.js';
import { toMessage } from '../lib/links.js';
import { inline } from '../lib/markdown.js';
import { exact, prose } from '../lib/text.js';
import { stopButton } from './act.js';
import { empty, mark, section, ticking } from './bits.js';
/** @import { Job } from '../data/types.js' */
/** @import { Shared } from '../data/shared.js' */

/** @param {Shared} shared */
export function queue({ queue: { running, waiting, waiting_count }, questions }) {
  const unlisted = waiting_count - waiting.length;
  if (running.length + waiting.length === 0) {
    return section('Queue', false, empty('check', 'Nothing is running or waiting', 'A message shows here as soon as an agent gets it.'));
  }
  return section('Queue', unlisted > 0 && h('span', { class: 'small' }, `${unlisted} more wait behind these`),
    h('ul', { class: 'card rows queue' },
      running.map((job) => row(job, questions.some(({ message }) => message === job.id) ? 'asking' : 'running')),
      waiting.map((job) => row(job, 'queued'))));
}

/** @param {Job} job @param {string} state */
function row(job, state) {
  const waits = state === 'queued';
  return h('li', { key: job.id },
    h('a', { class: 'row', href: toMessage(job.id) },
      mark(state),
      h('span', { class: 'grow' },
        h('span', { class: 'line' }, h('strong', {}, job.agent), ' ', prose(job.text)),
        h('span', { class: 'small' }, job.task && `Task ${job.task} · `, waits ? inline(job.status) : exact(job.status))),
      h('span', { class: 'small number' }, ticking(() => since(job.since)))),
    !waits && stopButton(job.id));
}
