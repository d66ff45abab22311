// The review of a turn, or of all that a task would merge.

import { useData } from '../data/live.js';
import { useOnce, useTurnReview } from '../data/review.js';
import { longPatience } from '../data/send.js';
import { get, post } from '../data/session.js';
import { toAgent, toMessage, toTask } from '../lib/links.js';
import { prose } from '../lib/text.js';
import { h, useState } from '../lib/ui.js';
import { actButton } from '../parts/act.js';
import { empty, facts, pending } from '../parts/bits.js';
import { crumbs } from '../parts/crumbs.js';
import { shownElsewhere, Started } from '../parts/buttons.js';
import { gitChanges, noChanges, totals } from '../parts/diff.js';
import { commentTray, useComments } from '../parts/review-comments.js';
import { ReviewFiles } from '../parts/review-files.js';
import { Markdown } from '../parts/tokens.js';
/** @import { Review, Task } from '../data/review.js' */
/** @import { Child } from '../lib/ui.js' */
/** @import { PageProps } from '../pages.js' */
/** @import { Pressed } from '../parts/buttons.js' */

/** @param {PageProps} props */
export function TurnReviewPage({ params: { id }, query }) {
  const { data: review, error } = useTurnReview(id);
  const { button, outcome } = usePress(`/messages/${id}`);
  if (!review) return pending(error);
  const { agent, task, files } = review;
  const start = Number(query.get('file')) - 1;
  return [
    head(agent, h('a', { href: toMessage(Number(id)) }, `Message ${id}`), `Changes of message ${id}`, totals(review),
      task && task.state !== 'ended' && h('a', { class: 'button', href: toTask(agent, task.name) }, 'Whole task'),
      review.can_undo && button('Undo', '', 'undo')),
    outcome,
    gitChanges(review),
    h(Body, { address: `/messages/${id}/review`, subject: 'the changes of one of your turns', review, start: start in files ? start : undefined, none: !review.git && noChanges() }),
  ];
}

/** @param {PageProps} props */
export function TaskReviewPage({ params }) {
  const address = `/agents/${params.name}/tasks/${params.task}`;
  const { data: task, error } = useData(address, () => /** @type {Promise<Task>} */ (get(address)));
  // Only the reader replaces what is shown, since Merge takes that.
  const [round, setRound] = useState(0);
  const shown = useOnce(`${address} ${round}`, () => /** @type {Promise<Review>} */ (get(`${address}/review`, {}, longPatience)));
  const { button, outcome } = usePress(address);
  if (!task) return pending(error);
  const isOver = task.state === 'ended';
  const review = shown.data && isOver ? { ...shown.data, files: [] } : shown.data;
  const status = task.working ? 'The task is at work, so it may change.'
    : review && review.task?.last_turn !== task.last_turn && h('strong', {}, 'The agent has worked since this was loaded. Reload to see that.');
  return [
    head(params.name, h('a', { class: 'line', href: toAgent(params.name, task.conversation) }, 'Conversation'), prose(task.title),
      isOver ? facts('ended') : [review ? totals(review) : facts('…'), h('p', { class: 'small', role: 'status' }, status || 'All that Merge would bring, committed or not.')],
      !isOver && [
        h('button', { type: 'button', class: 'button quiet', onClick: () => setRound(Date.now()) }, 'Reload'),
        button('Discard', '', 'discard'),
        review?.version ? button('Merge', 'primary', 'merge', { version: review.version }) : h('button', { type: 'button', class: 'button primary', disabled: true, 'aria-disabled': true }, 'Merge'),
      ]),
    outcome,
    review ? h(Body, {
      address: `${address}/review`, subject: 'the changes of this task', review,
      none: isOver ? empty('check', 'This task has ended', 'Its folder is gone, and its conversation stays.')
        : empty('file', 'Nothing to merge', 'A merge leaves out what `.gitignore` lists, and new files that may hold secrets.'),
    }) : pending(shown.error),
  ];
}

/** @param {string} agent @param {Child} crumb @param {Child} title @param {Child} details @param {Child[]} buttons */
function head(agent, crumb, title, details, ...buttons) {
  return h('header', {},
    crumbs(agent, crumb),
    h('div', { class: 'review-head' }, h('h1', { class: 'grow', dir: 'auto' }, title), h('div', { class: 'buttons' }, buttons)),
    h('div', { class: 'review-details' }, details));
}

/** Makes the buttons of a turn or a task, and shows what came of the last press. @param {string} address */
function usePress(address) {
  const [pressed, setPressed] = useState(/** @type {Pressed | undefined} */ (undefined));
  /** @param {string} path @param {object} [body] */
  const press = (path, body) => async () => setPressed(await post(path, body, longPatience));
  /** @param {Pressed['posts'][number]} shown */
  const postView = ({ id, message, tokens, buttons }) => [
    tokens && h(Markdown, { nodes: tokens }),
    h('div', { class: 'buttons' }, buttons.filter(({ action }) => !shownElsewhere.test(action)).map(({ action, label, style }) =>
      h('span', { key: action }, actButton(`post ${id}`, style ?? '', press(`/messages/${message}/press`, { post: id, action }), prose(label))))),
  ];
  return {
    /** @param {string} label @param {string} style @param {string} route @param {{ version: string }} [body] */
    button: (label, style, route, body) => h('span', { key: route },
      actButton(`${address} ${body?.version ?? ''}`, style, press(`${address}/${route}`, body), label)),
    outcome: pressed && h('div', { class: 'card review-outcome', 'aria-live': 'polite' },
      pressed.posts.map(postView), pressed.started && h(Started, { key: pressed.started, message: pressed.started })),
  };
}

/** @param {{ address: string, subject: string, review: Review, start?: number, none: Child }} props */
function Body({ address, subject, review, start, none }) {
  const comments = useComments(address, subject, review);
  return [review.files.length > 0 ? h(ReviewFiles, { key: review.version, address, review, comments, start }) : none, commentTray(comments)];
}
