// The approvals and questions that wait for a person.

import { get, post } from '../data/session.js';
import { h, useMemo, useState } from '../lib/ui.js';
import { relative } from '../lib/format.js';
import { toMessage } from '../lib/links.js';
import { exact, prose } from '../lib/text.js';
import { act, actButton } from './act.js';
import { avatar, section } from './bits.js';
import { Markdown } from './tokens.js';
/** @import { Button, Menu, Question } from '../data/types.js' */

const longestAnswer = 4000;

/** @param {Question[]} all @param {(question: Question) => boolean} [belongsHere] */
export function questions(all, belongsHere = () => true) {
  const open = all.filter(belongsHere);
  return open.length > 0 && section('Needs you', false, h('div', { class: 'questions' }, open.map(card)));
}

/** @param {Question} question @param {{ action: string, picked?: number[], text?: string }} reply */
const answer = (question, reply) => post(`/questions/${question.id}/answer`, reply);

/** @param {Question} question */
function card(question) {
  const pressed = question.buttons.filter((button) => !button.asks_for);
  // After a restore, an id can come again for another command.
  return h('article', { key: `${question.id} ${question.text}`, class: 'card question' },
    h('header', {},
      h('a', { class: 'who', href: toMessage(question.message) }, avatar(question.agent), question.agent),
      h('span', { class: 'small' }, `Expires ${relative(question.expires)}`)),
    h(Markdown, { nodes: question.tokens }),
    question.shortened && h(FullText, { id: question.id }),
    question.menu && menuForm(question, question.menu),
    pressed.length > 0 && h('div', { class: 'buttons' }, pressed.map(({ label, action, style = '' }) =>
      actButton(`question ${question.id}`, style, () => answer(question, { action }), prose(label)))),
    question.buttons.map((button) => button.asks_for && textForm(question, button)),
    question.hint && h('p', { class: 'small' }, prose(question.hint)));
}

/** @param {{ id: number }} props */
function FullText({ id }) {
  const [text, setText] = useState('');
  const whole = useMemo(() => h('pre', { class: 'full', tabindex: 0 }, h('code', {}, exact(text))), [text]);
  return text ? whole : actButton(`text ${id}`, '', async () => setText((await get(`/questions/${id}/text`)).text), 'Show the whole command');
}

/** @param {Question} question @param {(fields: FormData) => Parameters<typeof answer>[1]} replyOf */
function submit(question, replyOf) {
  return (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const fields = new FormData(/** @type {HTMLFormElement} */ (event.target));
    act(`question ${question.id}`, () => answer(question, replyOf(fields)));
  };
}

/** @param {Question} question @param {Menu} menu */
function menuForm(question, { action, items, many }) {
  return h('form', { onSubmit: submit(question, (fields) => ({ action, picked: fields.getAll('picked').map(Number) })) },
    h('div', { class: 'options', role: many ? 'group' : 'radiogroup', 'aria-label': 'Options' }, items.map(({ label, detail }, i) =>
      h('label', {},
        h('input', { type: many ? 'checkbox' : 'radio', name: 'picked', value: i, required: !many }),
        h('span', {}, h('strong', {}, prose(label)), detail && h('span', { class: 'small' }, prose(detail)))))),
    h('button', { class: 'button primary' }, 'Answer'));
}

/** @param {Question} question @param {Button} button */
function textForm(question, { action, label, asks_for }) {
  return h('details', {},
    h('summary', {}, label),
    h('form', { onSubmit: submit(question, (fields) => ({ action, text: String(fields.get('text')) })) },
      h('textarea', { name: 'text', rows: 3, required: true, maxlength: longestAnswer, 'aria-label': asks_for, placeholder: asks_for }),
      h('button', { class: 'button primary' }, 'Send')));
}
