// The form in which a person writes to an agent.

import { draftFiles, useDraft } from '../data/drafts.js';
import { largestFile, mostFiles, send } from '../data/send.js';
import { icon } from '../lib/icons.js';
import { toAgent } from '../lib/links.js';
import { prose } from '../lib/text.js';
import { h, useRef, useState } from '../lib/ui.js';
import { act, useBusy } from './act.js';
import { toast } from './toast.js';
/** @import { SendAs } from '../data/send.js' */

/** @type {Record<SendAs, string>} */
const ways = { '': 'Message', steer: 'Add to turn', plan: 'Ask for a plan', task: 'New task' };

/** @type {{ text: string, as: SendAs, names: string[] }} */
const emptyDraft = { text: '', as: '', names: [] };

/** @param {SendAs} as @param {boolean} running */
function hintFor(as, running) {
  return {
    '': running ? 'It waits until the running turn has ended.' : 'It also shows in Discord, under your name.',
    steer: running ? 'The agent reads it while it works.' : 'No turn is running, so it goes as a message.',
    plan: 'Nothing changes until you approve the plan.',
    task: 'It gets its own thread, folder and branch.',
  }[as];
}

/** Returns the files that a message can bring, and why it cannot bring the others. @param {File[]} held @param {File[]} offered */
function admit(held, offered) {
  const files = [...held];
  const refusals = [];
  for (const file of offered) {
    if (file.size > largestFile) refusals.push(`${file.name} was not attached: it is larger than ${largestFile >> 20} MB. Split or compress it.`);
    else if (files.length === mostFiles) refusals.push(`${file.name} was not attached: a message can bring ${mostFiles} files. Send it in another.`);
    else files.push(file);
  }
  return { files, refusals };
}

/** @typedef {{ agent: string, conversation?: string, running?: boolean }} Props */

/** @param {Props} props */
export const Composer = (props) => [h(Form, { ...props, key: `${props.agent} ${props.conversation}` })];

/** @param {Props} props */
function Form({ agent, conversation = '', running = false }) {
  const key = `message ${agent} ${conversation}`;
  const [draft, setDraft] = useDraft(key, emptyDraft);
  const [problems, setProblems] = useState(/** @type {string[]} */ ([]));
  const picker = useRef(/** @type {HTMLInputElement | null} */ (null));
  const busy = useBusy(key);
  const files = draftFiles.get(key) ?? [];
  const lost = draft.names.filter((name) => !files.some((file) => file.name === name));

  /** @param {File[]} kept @param {string[]} stillLost */
  function setFiles(kept, stillLost) {
    const names = kept.map((file) => file.name);
    draftFiles.set(key, kept);
    setDraft({ ...draft, names: [...names, ...stillLost.filter((name) => !names.includes(name))] });
  }

  /** @param {Event} event @param {FileList | null | undefined} offered */
  function attach(event, offered) {
    if (!offered?.length) return;
    event.preventDefault();
    if (busy) return setProblems(['Nothing was attached: the message is being sent.']);
    const admitted = admit(files, [...offered]);
    setFiles(admitted.files, lost);
    setProblems(admitted.refusals);
  }

  async function sendDraft() {
    if (lost.length > 0) throw new Error(`Attach ${lost.join(', ')} again, or remove it from the list.`);
    if (!draft.text.trim() && files.length === 0) throw new Error('Write something first.');
    const sent = await send(agent, { conversation, text: draft.text, as: draft.as, files });
    draftFiles.delete(key);
    setDraft(emptyDraft);
    if (draft.as === 'steer') toast(sent.steered ? 'Added to the running turn.' : 'No turn could take it, so it went as a message.');
    if (draft.as === 'task' && picker.current) location.hash = toAgent(agent, sent.conversation);
  }

  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault();
    setProblems([]);
    act(key, () => sendDraft().catch((error) => {
      if (!picker.current) throw new Error(`Your message to ${agent} is still a draft. ${error.message}`);
      setProblems([error.message]);
    }));
  }

  /** @param {string} name @param {string} note @param {() => void} remove */
  const chip = (name, note, remove) => h('li', {}, icon(note ? 'alert' : 'file'), h('span', {}, h('bdi', {}, prose(name)), note),
    h('button', { type: 'button', class: 'button quiet square', 'aria-label': `Remove ${name}`, onClick: () => busy || remove() }, icon('cross')));

  return h('form', {
    class: 'card composer', 'aria-label': `Write to ${agent}`, onSubmit,
    onDragOver: (/** @type {DragEvent} */ event) => event.dataTransfer?.types.includes('Files') && event.preventDefault(),
    onDrop: (/** @type {DragEvent} */ event) => attach(event, event.dataTransfer?.files),
  },
  h('textarea', {
    rows: 3, dir: 'auto', value: draft.text, readOnly: busy, 'aria-label': `Message to ${agent}`, placeholder: `Write to ${agent}`,
    onInput: (/** @type {Event} */ event) => setDraft({ ...draft, text: /** @type {HTMLTextAreaElement} */ (event.target).value }),
    onKeyDown: (/** @type {KeyboardEvent} */ event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && !event.isComposing && onSubmit(event),
    // Cells and rich text come with a picture of themselves, but their text is what was meant.
    onPaste: (/** @type {ClipboardEvent} */ event) => event.clipboardData?.types.includes('text/rtf') || attach(event, event.clipboardData?.files),
  }),
  h('div', { class: 'controls' },
    h('select', {
      'aria-label': 'Send as', value: draft.as,
      onChange: (/** @type {Event} */ event) => setDraft({ ...draft, as: /** @type {SendAs} */ (/** @type {HTMLSelectElement} */ (event.target).value) }),
    }, Object.entries(ways).map(([value, label]) => h('option', { value }, label))),
    h('input', {
      ref: picker, type: 'file', multiple: true, hidden: true,
      onChange: (/** @type {Event} */ event) => {
        const input = /** @type {HTMLInputElement} */ (event.target);
        attach(event, input.files);
        input.value = '';
      },
    }),
    h('button', { type: 'button', class: 'button', onClick: () => picker.current?.click() }, 'Attach'),
    h('p', { class: 'small' }, busy ? 'Sending…' : hintFor(draft.as, running)),
    h('button', { class: 'button primary', 'aria-disabled': busy || undefined, 'aria-keyshortcuts': 'Control+Enter Meta+Enter' }, 'Send')),
  files.length + lost.length > 0 && h('ul', { class: 'attachments', 'aria-label': 'Attachments' },
    files.map((file) => chip(file.name, '', () => setFiles(files.filter((other) => other !== file), lost))),
    lost.map((name) => chip(name, ' was not kept. Attach it again.', () => setFiles(files, lost.filter((other) => other !== name))))),
  h('div', { class: 'problems', role: 'alert' }, problems.map((problem) => h('p', {}, prose(problem)))));
}
