// The approvals and questions that wait for a person.

import { useDraft, useDrafts, writeDraft } from '../data/drafts.js';
import { get, post } from '../data/session.js';
import { relative } from '../lib/format.js';
import { toMessage } from '../lib/links.js';
import { exact, prose } from '../lib/text.js';
import { h, Store, useMemo, useState, useStore } from '../lib/ui.js';
import { act, actButton, readButton, useBusy } from './act.js';
import { avatar, section } from './bits.js';
import { Markdown } from './tokens.js';
import { unsentCard } from './unsent.js';
/** @import { Menu, Question } from '../data/types.js' */

/** @typedef {Pick<Question, 'agent' | 'message'>} Asker */
/** It keeps enough of its question to be shown once that has closed. @typedef {Asker & { asked: string, picked: number[], labels: string[], text: string }} Draft */

const draftPrefix = 'answer ';
const longestExcerpt = 200;

/** The draft that is on its way. Its question may close before the server has said that it was by this answer. */
const sending = new Store('');

/** After a restore, an id can come again for another question. @param {Question} question */
const keyOf = (question) => `${draftPrefix}${question.id} ${question.expires}`;

/** @param {Question[]} all @param {(asker: Asker) => boolean} [belongsHere] */
export const questions = (all, belongsHere = () => true) => h(Questions, { all, belongsHere });

/** @param {{ all: Question[], belongsHere: (asker: Asker) => boolean }} props */
function Questions({ all, belongsHere }) {
  const known = [useStore(sending), ...all.map(keyOf)];
  const cards = [
    ...all.filter(belongsHere).map((question) => h(Card, { key: keyOf(question), question })),
    ...useDrafts(draftPrefix).filter(([key, draft]) => !known.includes(key) && belongsHere(draft)).map(([key, draft]) => unanswered(key, draft)),
  ];
  // This stays when the last question goes, and so keeps the focus at this place in the page.
  return h('div', { class: 'needs-you' }, cards.length > 0 && section('Needs you', false, h('div', { class: 'questions' }, cards)));
}

/** @param {string} key @param {Draft} draft */
function unanswered(key, { agent, message, asked, labels, text }) {
  return unsentCard(key, {
    message, words: [...labels, text].filter(Boolean).join('\n'), lead: `My answer to your question “${asked}”:\n`,
    why: `A question from ${agent} expired or was answered elsewhere, so this was not sent. It asked: “${asked}”`,
  });
}

/** @param {{ question: Question }} props */
function Card({ question }) {
  const { id, agent, message, menu } = question;
  const key = keyOf(question);
  const asked = question.text.length > longestExcerpt ? `${[...question.text].slice(0, longestExcerpt).join('')}…` : question.text;
  const [draft, setDraft] = useDraft(key, /** @type {Draft} */ ({ agent, message, asked, picked: [], labels: [], text: '' }));
  const [beganWithWords] = useState(draft.text !== '');
  const subject = `question ${id}`;
  const busy = useBusy(subject);
  const options = question.buttons.filter((button) => !button.asks_for);
  const ownWords = question.buttons.find((button) => button.asks_for);

  /** Whatever is pressed, all that was ticked and typed goes with it. @param {string} action */
  async function answer(action) {
    sending.set(key);
    try {
      await post(`/questions/${id}/answer`, { action, picked: draft.picked, text: draft.text });
      writeDraft(key, undefined);
    } finally {
      sending.set('');
    }
  }

  /** @param {SubmitEvent} event */
  function onSubmit(event) {
    event.preventDefault();
    const action = draft.picked.length === 0 && draft.text.trim() ? ownWords?.action : menu?.action;
    act(subject, () => answer(action ?? ownWords?.action ?? ''));
  }

  /** @param {string} label */
  const submit = (label) => h('button', { class: 'button primary', 'aria-disabled': busy || undefined }, label);

  return h('article', { class: 'card question' },
    h('header', {},
      h('a', { class: 'who', href: toMessage(message) }, avatar(agent), agent),
      h('span', { class: 'small' }, `Expires ${relative(question.expires)}`)),
    h(Markdown, { nodes: question.tokens }),
    question.shortened && h(FullText, { id }),
    options.length > 0 && h('div', { class: 'buttons' }, options.map(({ label, action, style = '' }) => actButton(subject, style, () => answer(action), prose(label)))),
    (menu || ownWords) && h('form', { onSubmit },
      menu && choices(key, menu, draft.picked, (picked) => setDraft({ ...draft, picked, labels: picked.map((at) => menu.items[at].label) })),
      ownWords && h('details', { open: beganWithWords },
        h('summary', {}, ownWords.label),
        h('textarea', {
          rows: 3, dir: 'auto', required: !menu, readOnly: busy, value: draft.text, 'aria-label': ownWords.asks_for, placeholder: ownWords.asks_for,
          onInput: (/** @type {Event} */ event) => setDraft({ ...draft, text: /** @type {HTMLTextAreaElement} */ (event.target).value }),
        }),
        h('p', { class: 'small' }, 'These words go alone, or with what you pick.'),
        !menu && submit('Send')),
      menu && submit('Answer')),
    question.hint && h('p', { class: 'small' }, prose(question.hint)));
}

/** A second click takes a choice back, a single one too. @param {string} name @param {Menu} menu @param {number[]} picked @param {(picked: number[]) => void} setPicked */
function choices(name, { items, many }, picked, setPicked) {
  /** @param {number} at */
  const toggle = (at) => setPicked(picked.includes(at) ? picked.filter((other) => other !== at) : [...(many ? picked : []), at]);
  return h('div', { class: 'options', role: many ? 'group' : 'radiogroup', 'aria-label': 'Options' }, items.map(({ label, detail }, at) =>
    h('label', {},
      h('input', { type: many ? 'checkbox' : 'radio', name, checked: picked.includes(at), onClick: () => toggle(at) }),
      h('span', {}, h('strong', {}, prose(label)), detail && h('span', { class: 'small' }, prose(detail))))));
}

/** @param {{ id: number }} props */
function FullText({ id }) {
  const [text, setText] = useState('');
  const whole = useMemo(() => h('pre', { class: 'full', tabindex: 0 }, h('code', {}, exact(text))), [text]);
  return text ? whole : readButton(`text ${id}`, '', async () => setText((await get(`/questions/${id}/text`)).text), 'Show the whole command');
}
