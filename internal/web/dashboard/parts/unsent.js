// A draft whose question or button is gone. It stays until the person sends it as a message or discards it.

import { writeDraft } from '../data/drafts.js';
import { send } from '../data/send.js';
import { get } from '../data/session.js';
import { prose } from '../lib/text.js';
import { h } from '../lib/ui.js';
import { actButton } from './act.js';
import { toast } from './toast.js';

/**
 * @param {string} key of the draft
 * @param {{ message: number, why: string, words: string, lead?: string }} unsent `lead` tells the agent what the words are about
 */
export function unsentCard(key, { message, why, words, lead = '' }) {
  async function sendInstead() {
    const { agent, conversation } = (await get(`/messages/${message}/runs`)).message;
    await send(agent, { conversation, text: lead + words });
    writeDraft(key, undefined);
    toast('Sent as a message.');
  }
  return h('article', { key, class: 'card unsent' },
    h('p', { class: 'small', role: 'status' }, prose(why)),
    h('p', { class: 'words', dir: 'auto' }, prose(words)),
    h('div', { class: 'buttons' },
      actButton(`unsent ${key}`, 'primary', sendInstead, 'Send as a message'),
      actButton(`unsent ${key}`, '', async () => writeDraft(key, undefined), 'Discard the draft')));
}
