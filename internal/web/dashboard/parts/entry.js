// A message and what came of it.

import { useRecord } from '../data/record.js';
import { Fragment, h } from '../lib/ui.js';
import { counted, dollars } from '../lib/format.js';
import { icon } from '../lib/icons.js';
import { toMessage } from '../lib/links.js';
import { exact, prose } from '../lib/text.js';
import { cancelButton, readButton, stopButton } from './act.js';
import { avatar, badge, facts, mark, when } from './bits.js';
import { Buttons } from './buttons.js';
import { partsOfMessage, turnOf } from './record.js';
import { Inline, Markdown, Marked } from './tokens.js';
/** @import { Entry } from '../data/types.js' */
/** @import { Shared } from '../data/shared.js' */
/** @import { Child } from '../lib/ui.js' */

/** @param {Entry} entry */
function asked({ kind, text, text_tokens, state }) {
  if (kind === 'reset') return h('em', {}, 'Start a new session');
  return text ? h(Inline, { nodes: text_tokens }) : h('em', {}, state === 'cancelled' ? 'Cancelled before it ran, so its text is not kept' : 'No text');
}

/** Names an entry's conversation. @param {Pick<Entry, 'conversation' | 'place' | 'task'>} entry */
export function placeOf({ conversation, place, task }) {
  if (task) return `Task ${task}`;
  const schedule = /^schedule:(\d+)$/.exec(conversation)?.[1];
  return schedule ? `Schedule ${schedule}` : prose(place ? `#${place}` : conversation);
}

/** @param {Entry} entry */
const sender = ({ from, via }) => [h('bdi', {}, prose(from)), via && [' via ', h('bdi', {}, prose(via))]];

/** One line for a list. @param {Entry} entry */
export function entryRow(entry) {
  return h('li', { key: entry.id }, h('a', { class: 'row', href: toMessage(entry.id) },
    mark(entry.state),
    h('span', { class: 'grow' },
      h('span', { class: 'line' }, h('strong', {}, entry.agent), ' ', asked(entry)),
      facts(entry.task && placeOf(entry), sender(entry), when(entry.sent_at), entry.usage.usd > 0 && dollars(entry.usage.usd))),
    icon('next')));
}

/** @param {Entry} entry @param {Shared} shared @param {Child} [footer] */
export const exchange = (entry, shared, footer) => h(Exchange, { key: entry.id, entry, shared, footer });

/** @param {{ entry: Entry, shared: Shared, footer?: Child }} props */
function Exchange({ entry, shared, footer }) {
  const { pages, error, showEarlier } = useRecord(entry);
  const firstPage = pages?.[0].page ?? 1;
  // The entry's own words stand in until the record has come.
  const turn = turnOf(entry, pages?.map(({ items }) => items) ?? [entry.said ? [{ kind: 'words', tokens: entry.said_tokens }] : []], firstPage);
  const isAsking = entry.state === 'running' && shared.questions.some(({ message }) => message === entry.id);
  const status = statusOf(entry, shared);
  // These two change places with the state. Their keys keep what a person has pressed or opened.
  const buttons = h(Buttons, { key: 'buttons', message: entry.id });
  const growing = h(Fragment, { key: 'growing' },
    firstPage > 1 && readButton(`record ${entry.id}`, 'quiet wide', showEarlier, 'Show earlier'),
    turn,
    error && !pages && h('p', { class: 'small' }, `The steps cannot be shown. ${error.message}`),
    status && h('div', { class: 'status' }, status));
  return h('article', { class: 'card exchange' },
    h('div', { class: 'asked' },
      h('header', {}, facts(h('strong', {}, sender(entry)), when(entry.sent_at)), badge(isAsking ? 'asking' : entry.state),
        // Above all that grows, so that they stay put.
        entry.state === 'running' && stopButton(entry.id),
        entry.state === 'queued' && cancelButton(entry.id)),
      h('p', { class: 'text', dir: 'auto' }, asked(entry)),
      partsOfMessage(entry.agent, pages?.at(-1)?.parts ?? [])),
    h('div', { class: 'answer', 'aria-busy': (!pages && !error) || undefined },
      avatar(entry.agent),
      h('div', { class: 'grow' }, entry.state === 'running' ? [buttons, growing] : [growing, buttons])),
    footer);
}

/** Says why there is no answer, or none yet. @param {Entry} entry @param {Shared} shared @returns {Child} */
function statusOf({ id, state, doing, cause_tokens, said, kind }, shared) {
  if (state === 'running') return exact(doing || 'Starting');
  if (state === 'queued') return h(Marked, { text: shared.queue.waiting.find((job) => job.id === id)?.status ?? 'It waits in the queue.' });
  if (state === 'offered') return 'It came while DisClaw was away, and runs only if someone asks for that in Discord.';
  if (state === 'answered') return !said && !kind && 'The agent finished without a reply.';
  return cause_tokens && h(Markdown, { nodes: cause_tokens });
}

/** A list has so many characters of a message's text. */
const excerptLength = 4000;

/** Leads from a conversation to a message's own page. @param {Entry} entry */
export function detailsLink({ id, usage, text, cut: isAnyCut }) {
  const cut = isAnyCut && text.length >= excerptLength;
  return (usage.runs > 0 || cut) && h('a', { class: 'details', href: toMessage(id) },
    facts(usage.tokens > 0 && counted(usage.tokens, 'token'), usage.usd > 0 && dollars(usage.usd)),
    h('span', {}, cut ? 'Whole message and details' : 'Details and changes', icon('next')));
}
