// Search of all conversations.

import { usePaged } from '../data/paged.js';
import { get } from '../data/session.js';
import { icon } from '../lib/icons.js';
import { toMessage, toSearch } from '../lib/links.js';
import { prose } from '../lib/text.js';
import { h, useLayoutEffect, useState } from '../lib/ui.js';
import { readButton } from '../parts/act.js';
import { avatar, empty, facts, pending, when } from '../parts/bits.js';
import { placeOf } from '../parts/entry.js';
/** @import { Entry } from '../data/types.js' */
/** @import { PageProps } from '../pages.js' */

/** @typedef {{ text: string, match?: boolean }[]} Snippet */
/** @typedef {Pick<Entry, 'id' | 'agent' | 'task' | 'conversation' | 'place' | 'from' | 'sent_at'> & { asked?: Snippet, said?: Snippet }} Hit */
/** @typedef {{ items: Hit[], more: boolean, unindexed: number }} Hits */

/** @param {PageProps} props */
export function SearchPage({ query, shared }) {
  const q = query.get('q') ?? '';
  const agent = query.get('agent') ?? '';
  const [typed, setTyped] = useState(q);
  const [repeats, setRepeats] = useState(0);
  useLayoutEffect(() => setTyped(q), [q]);

  /** @param {string} agent */
  function search(agent) {
    const address = toSearch(typed, agent);
    if (address === location.hash) setRepeats(Date.now());
    location.hash = address;
  }
  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault();
    search(agent);
  }
  /** @param {Event} event */
  const valueOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget).value;
  const agents = new Set(['', ...shared.agents.map(({ name }) => name).sort(), agent]);

  return [
    h('h1', {}, 'Search'),
    h('form', { class: 'controls search', role: 'search', onSubmit },
      h('input', {
        type: 'search', 'aria-label': 'Words to find', placeholder: 'Words, a path, or a "phrase"', dir: 'auto', autocapitalize: 'off', spellcheck: false,
        value: typed, onInput: (/** @type {Event} */ event) => setTyped(valueOf(event)),
      }),
      h('select', { 'aria-label': 'Agent', onChange: (/** @type {Event} */ event) => search(valueOf(event)) },
        [...agents].map((value) => h('option', { key: value, value, selected: value === agent }, value || 'All agents'))),
      h('button', { type: 'submit', class: 'button primary' }, icon('search'), 'Search')),
    q.trim() ? h(Results, { q, agent, repeats }) : empty('search', 'Search all conversations', 'It finds what people wrote and what agents said, for as long as messages are kept.'),
  ];
}

/** @param {{ q: string, agent: string, repeats: number }} props */
function Results({ q, agent, repeats }) {
  const { data, error } = usePaged(`search ${agent} ${repeats} ${q}`, (/** @type {Hits[]} */ pages) => {
    const before = pages.at(-1)?.items.at(-1)?.id;
    return get('/search', before ? { q, agent, before } : { q, agent });
  }, (first) => first.unindexed > 0);
  const hits = data?.pages.flatMap((page) => page.items) ?? [];
  const unindexed = data?.pages[0].unindexed;
  return h('section', { 'aria-label': 'Results' },
    h('p', { class: 'small', role: 'status' },
      data && (data.last.more ? `The newest ${hits.length} messages` : `${hits.length || 'No'} message${hits.length === 1 ? '' : 's'}`),
      !!unindexed && ` so far. ${unindexed.toLocaleString('en')} older ones are still being indexed.`),
    !data && pending(error),
    data && hits.length === 0 && !unindexed && empty('search', 'Nothing was found', 'A message must hold every word. Try fewer, or only the start of one.'),
    hits.length > 0 && h('ul', { class: 'card rows hits' }, hits.map(row)),
    data?.last.more && readButton(data, 'quiet wide', data.loadNext, 'Show older'));
}

/** @param {Hit} hit */
function row(hit) {
  /** @param {string} who @param {Snippet} [spans] */
  const snippet = (who, spans) => spans && h('p', {}, h('strong', {}, h('bdi', {}, prose(who))), ' ',
    h('bdi', {}, spans.map(({ text, match }) => (match ? h('mark', {}, prose(text)) : prose(text)))));
  return h('li', { key: hit.id }, h('a', { class: 'row', href: toMessage(hit.id) },
    avatar(hit.agent),
    h('div', { class: 'grow' }, snippet(hit.from, hit.asked), snippet(hit.agent, hit.said), facts(hit.agent, placeOf(hit), when(hit.sent_at))),
    icon('next')));
}
