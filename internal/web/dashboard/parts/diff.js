// What a turn changed in the workspace.

import { h, useMemo } from '../lib/ui.js';
import { counted } from '../lib/format.js';
import { exact } from '../lib/text.js';
import { facts, section } from './bits.js';
/** @import { Diff } from '../data/types.js' */

/** @typedef {{ sign: string, number?: number, text: string }} Line */
/** @typedef {{ path: string, lines: Line[] }} FilePatch */

/** Files beyond this many lines in all begin folded. */
const mostOpenLines = 1500;
/** A longer patch is one block of text, since an element for each line would stall the page. */
const mostLines = 20_000;

/** @param {{ diff: Diff }} props */
export function Changes({ diff }) {
  return section('Changes', facts(counted(diff.file_count, 'file'), diff.undone && 'undone since', diff.cut && 'cut off at 1 MB'),
    h('div', { class: 'changes' }, useMemo(() => {
      const lines = diff.patch.split('\n').slice(0, -1);
      if (lines.length > mostLines) return h('pre', { class: 'card' }, h('code', {}, exact(diff.patch)));
      const { files, notes } = parse(lines);
      const kinds = new Map(diff.files.map(({ path, change }) => [path, change]));
      let room = mostOpenLines;
      return [
        files.map((file) => fileView(file, kinds.get(file.path), (room -= file.lines.length) >= 0)),
        notes.length > 0 && h('ul', { class: 'card notes' }, notes.map((note) => h('li', {}, h('code', {}, exact(note))))),
      ];
    }, [diff])));
}

/**
 * Hunks are read by their counts, so that no line of a file can pass for a header.
 * Notes tell of what a diff cannot show, such as a binary file.
 * @param {string[]} lines
 */
function parse(lines) {
  /** @type {FilePatch[]} */
  const files = [];
  const notes = [];
  let [oldNumber, newNumber, oldLeft, newLeft] = [0, 0, 0, 0];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at];
    const file = files[files.length - 1];
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (line.startsWith('\\')) continue; // "No newline at end of file"
    if ((oldLeft > 0 || newLeft > 0) && /^[-+ ]/.test(line)) {
      const sign = line[0];
      file.lines.push({ sign, number: sign === '-' ? oldNumber : newNumber, text: line.slice(1).replace(/\r$/, '') });
      if (sign !== '+') [oldNumber, oldLeft] = [oldNumber + 1, oldLeft - 1];
      if (sign !== '-') [newNumber, newLeft] = [newNumber + 1, newLeft - 1];
    } else if (hunk && file) {
      [oldNumber, oldLeft, newNumber, newLeft] = hunk.slice(1).map((count) => Number(count ?? 1));
      if (file.lines.length > 0) file.lines.push({ sign: '', text: '⋯' });
    } else if (line.startsWith('--- ') && lines[at + 1]?.startsWith('+++ ')) {
      const name = lines[++at] === '+++ /dev/null' ? line : lines[at];
      files.push({ path: name.slice(4).replace(/^("?)[ab]\//, '$1'), lines: [] });
    } else if (file?.lines.length === 0) {
      file.lines.push({ sign: '', text: line }); // why its content is left out
    } else {
      notes.push(line);
    }
  }
  return { files, notes };
}

/** @param {FilePatch} file @param {string | undefined} change @param {boolean} open */
function fileView({ path, lines }, change, open) {
  /** @param {string} sign */
  const count = (sign) => lines.filter((line) => line.sign === sign).length;
  /** @type {Record<string, string>} */
  const classes = { '+': 'added', '-': 'removed', '': 'gap' };
  return h('details', { class: 'card file', open },
    h('summary', {},
      h('code', { class: 'grow' }, exact(path)),
      change !== 'changed' && h('span', { class: 'small' }, change),
      count('+') > 0 && h('span', { class: 'added' }, `+${count('+')}`),
      count('-') > 0 && h('span', { class: 'removed' }, `−${count('-')}`)),
    h('div', { class: 'lines' }, lines.map(({ sign, number, text }) =>
      h('div', { class: classes[sign], 'data-number': number }, h('span', { class: 'sign' }, sign), h('code', {}, exact(text))))));
}
