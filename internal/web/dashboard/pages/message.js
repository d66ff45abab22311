// One message: its answer, the timeline of each of its runs, and its diff.

import { isFinished } from '../data/feed.js';
import { useData } from '../data/live.js';
import { get } from '../data/session.js';
import { h } from '../lib/ui.js';
import { counted } from '../lib/format.js';
import { toAgent } from '../lib/links.js';
import { readButton } from '../parts/act.js';
import { pending, section } from '../parts/bits.js';
import { crumbs } from '../parts/crumbs.js';
import { Composer } from '../parts/composer.js';
import { MessageChanges } from '../parts/diff.js';
import { exchange, placeOf } from '../parts/entry.js';
import { questions } from '../parts/questions.js';
import { timeline } from '../parts/timeline.js';
/** @import { Action, Entry, Run } from '../data/types.js' */
/** @import { PageProps } from '../pages.js' */

/** A run's actions as far as they are loaded. @typedef {{ items: Action[], more: boolean, whole: boolean }} Log */

/** @param {PageProps} props */
export function MessagePage({ params: { id }, shared }) {
  const { data: shown, error } = useData(`message ${id}`, () => /** @type {Promise<{ message: Entry, runs: Run[] }>} */ (get(`/messages/${id}/runs`)));
  if (!shown) return pending(error);
  const { message, runs } = shown;
  return [
    h('header', {},
      crumbs(message.agent, h('a', { class: 'line', href: toAgent(message.agent, message.conversation) }, placeOf(message))),
      h('h1', {}, `Message ${id}`)),
    questions(shared.questions, (question) => question.message === message.id),
    h(Composer, { agent: message.agent, conversation: message.conversation, running: message.state === 'running' }),
    exchange(message, shared),
    runs.length > 0 && section('Timeline', runs.length > 1 && h('span', { class: 'small' }, counted(message.usage.runs, 'run')), runs.map((run) => h(RunTimeline, { key: run.id, run }))),
    isFinished(message) && runs.length > 0 && h(MessageChanges, { id }),
  ];
}

/** @param {{ run: Run }} props */
function RunTimeline({ run }) {
  /** The log only grows, so only its end is fetched. @param {Log} log */
  async function extend(log) {
    const last = log.items.at(-1);
    const page = await get(`/runs/${run.id}/actions`, last ? { after: last.id } : {});
    return Object.assign(log, { items: [...log.items, ...page.items], more: page.more, whole: run.outcome !== '' && !page.more });
  }
  const { data: log } = useData(`run ${run.id}`, async (/** @type {Log} */ log = { items: [], more: false, whole: false }) => (log.whole || log.more ? log : extend(log)));
  return timeline(run, log?.items ?? [], log?.more && readButton(`run ${run.id}`, 'quiet wide', () => extend(log), 'Show more'));
}
