// Sends a message to an agent, once however often it has to be tried.

import { readDraft, writeDraft } from './drafts.js';
import { post } from './session.js';

/** @typedef {'' | 'steer' | 'plan' | 'task'} SendAs */
/** @typedef {{ conversation?: string, text: string, as?: SendAs, files?: File[] }} Outgoing */
/** @typedef {{ steered: boolean, message?: number, conversation: string }} Sent */

const longestText = 4000;
export const mostFiles = 4;
export const largestFile = 10 << 20;
/** An upload from a phone takes its time, and so does an undo. */
export const longPatience = 10 * 60_000;

/** @param {string} agent @param {Outgoing} outgoing @returns {Promise<Sent>} */
export async function send(agent, { conversation = '', text, as = '', files = [] }) {
  const draftKey = `sending ${agent} ${conversation}`;
  const what = JSON.stringify([text, as, files.map((file) => [file.name, file.size])]);
  const tried = readDraft(draftKey, { what: '', key: '' });
  const key = tried.what === what ? tried.key : crypto.getRandomValues(new Uint32Array(4)).join('-');
  writeDraft(draftKey, { what, key });

  const form = new FormData();
  const message = withLongTextAsFile({ text, as, files });
  form.append('message', JSON.stringify({ conversation, text: message.text, as, key }));
  for (const file of message.files) form.append('file', file);
  const sent = await post(`/agents/${agent}/send`, form, files.length > 0 ? longPatience : undefined);
  writeDraft(draftKey, undefined);
  return sent;
}

/** As in Discord, such a text goes as message.txt, which the agent reads whole. @param {{ text: string, as: SendAs, files: File[] }} message */
function withLongTextAsFile({ text, as, files }) {
  const characters = [...text.trim()];
  if (characters.length <= longestText) return { text, files };
  if (as === 'steer') throw new Error(`A running turn takes at most ${longestText} characters. Shorten the text, or send it as a message.`);
  if (files.length >= mostFiles) throw new Error(`A text of over ${longestText} characters counts as one of the ${mostFiles} files. Remove one.`);
  return {
    text: `${characters.slice(0, longestText / 4).join('')}…\n\nThe whole text is in message.txt.`,
    files: [new File([text], 'message.txt', { type: 'text/plain' }), ...files],
  };
}
