// The buttons that Discord shows for a message, with what DisClaw says there and what comes of pressing them.

import { useDraft, useDrafts, writeDraft } from '../data/drafts.js';
import { useData } from '../data/live.js';
import { longPatience } from '../data/send.js';
import { get, post } from '../data/session.js';
import { prose } from '../lib/text.js';
import { h, useLayoutEffect, useRef, useState } from '../lib/ui.js';
import { act, actButton, useBusy } from './act.js';
import { Markdown } from './tokens.js';
import { unsentCard } from './unsent.js';
/** @import { Button, Entry } from '../data/types.js' */

/** @typedef {Parameters<typeof Markdown>[0]['nodes']} Nodes */
/** @typedef {{ id: number, message: number, tokens?: Nodes, buttons: Button[] }} Post */
/** @typedef {{ tokens?: Nodes, posts: Post[], started?: number }} Pressed */

const mostInRequest = 100;
/** The pages have a Stop and a diff of their own. */
export const shownElsewhere = /^(stop|diff):/;

/** @type {{ ids: number[], posts: Promise<Post[]> } | undefined} */
let batch;

/** All the messages of a page share one request. @param {number} message */
async function postsAbout(message) {
  if (!batch || batch.ids.length === mostInRequest) {
    const ids = /** @type {number[]} */ ([]);
    const posts = new Promise((resolve) => setTimeout(resolve)).then(async () => {
      if (batch?.ids === ids) batch = undefined;
      return (await get('/posts', { messages: ids.join() })).posts;
    });
    batch = { ids, posts };
  }
  batch.ids.push(message);
  return (await batch.posts).filter((found) => found.message === message);
}

/** @param {number} message @param {string} action */
const draftKey = (message, action) => `press ${message} ${action}`;

/** @param {{ message: number, follow?: boolean }} props with `follow`, it also shows what comes of a message that a press starts */
export const Buttons = (props) => [h(MessageButtons, { ...props, key: props.message })];

/** @param {{ message: number, follow?: boolean }} props */
function MessageButtons({ message, follow }) {
  const { data: listed } = useData(`posts ${message}`, () => postsAbout(message));
  const [pressed, setPressed] = useState(/** @type {Pressed | undefined} */ (undefined));
  const drafts = useDrafts(draftKey(message, ''));
  const subject = `buttons ${message}`;
  const busy = useBusy(subject);
  if (!listed) return null;

  /** @param {Post} on @param {Button} button @param {string} [text] */
  async function press(on, { action }, text) {
    setPressed(await post(`/messages/${message}/press`, { post: on.id, action, text }, longPatience));
    writeDraft(draftKey(message, action), undefined);
  }

  // What a press under an earlier message causes is listed with the newest one, but is wanted here.
  const posts = [...listed, ...(pressed?.posts ?? []).filter(({ id }) => !listed.some((other) => other.id === id))]
    .map((shown) => ({ ...shown, buttons: shown.buttons.filter(({ action }) => !shownElsewhere.test(action)) }))
    .filter(({ tokens, buttons }) => tokens || buttons.length > 0);
  const live = posts.flatMap(({ buttons }) => buttons.map(({ action }) => draftKey(message, action)));
  const unsent = busy ? [] : drafts.filter(([key]) => !live.includes(key));
  if (posts.length + unsent.length === 0 && !pressed) return null;
  return h('div', { class: 'posts' },
    posts.map((shown) => h(PostWithButtons, { key: shown.id, shown, subject, press })),
    h('div', { role: 'status' }, pressed?.tokens && h('div', { class: 'post personal' }, h(Markdown, { nodes: pressed.tokens }))),
    follow && pressed?.started && h(Started, { message: pressed.started }),
    unsent.map(([key, words]) => unsentCard(key, { message, words, why: 'The button that this was for is gone, so it was not sent.' })));
}

/** @param {{ message: number }} props */
export function Started({ message }) {
  const { data } = useData(`started ${message}`, () => /** @type {Promise<Entry & { waiting_for?: string }>} */ (get(`/messages/${message}`)));
  if (!data) return null;
  const status = data.state === 'answered' ? '' : data.cause ?? data.waiting_for ?? 'Under way…';
  return [h('p', { class: 'small', role: 'status' }, prose(status)), h(Buttons, { message, follow: true })];
}

/** @typedef {(on: Post, button: Button, text?: string) => Promise<void>} Press */

/** @param {{ shown: Post, subject: string, press: Press }} props */
function PostWithButtons({ shown, subject, press }) {
  const [opened, setOpened] = useState('');
  const drafted = useDrafts(draftKey(shown.message, '')).map(([key]) => key);
  /** @param {Button} button */
  const isOpen = ({ action }) => opened === action || drafted.includes(draftKey(shown.message, action));
  /** @param {Button} button */
  const control = (button) => h('span', { key: button.action }, button.asks_for
    ? h('button', {
      type: 'button', class: 'button', 'data-acts': '', 'aria-expanded': isOpen(button), onClick: () => setOpened(isOpen(button) ? '' : button.action),
    }, prose(button.label))
    : actButton(subject, button.style ?? '', () => press(shown, button), prose(button.label)));
  return h('div', { class: 'post' },
    shown.tokens && h(Markdown, { nodes: shown.tokens }),
    shown.buttons.length > 0 && h('div', { class: 'buttons' }, shown.buttons.map(control)),
    shown.buttons.filter((button) => button.asks_for && isOpen(button)).map((button) => h(TextForm, {
      key: button.action, button, subject, draft: draftKey(shown.message, button.action), wantsFocus: opened === button.action,
      onInput: () => setOpened(button.action), onSend: (text) => press(shown, button, text).then(() => setOpened('')),
    })));
}

/** @param {{ button: Button, subject: string, draft: string, wantsFocus: boolean, onInput: () => void, onSend: (text: string) => Promise<void> }} props */
function TextForm({ button, subject, draft, wantsFocus, onInput, onSend }) {
  const [text, setText] = useDraft(draft, '');
  const field = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const busy = useBusy(subject);
  useLayoutEffect(() => void (wantsFocus && field.current?.focus()), [wantsFocus]);
  /** @param {SubmitEvent} event */
  function onSubmit(event) {
    event.preventDefault();
    act(subject, () => onSend(text));
  }
  return h('form', { onSubmit },
    h('textarea', {
      ref: field, rows: 3, required: true, dir: 'auto', readOnly: busy, value: text, 'aria-label': button.asks_for, placeholder: button.asks_for,
      onInput: () => {
        setText(field.current?.value ?? '');
        onInput();
      },
    }),
    h('button', { class: 'button primary', 'aria-disabled': busy || undefined }, 'Send'));
}
