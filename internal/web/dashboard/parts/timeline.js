// One run: its figures, and each tool and host with its verdict.

import { h } from '../lib/ui.js';
import { dateAndTime, dollars, duration, rounded, since } from '../lib/format.js';
import { icon } from '../lib/icons.js';
import { exact, prose } from '../lib/text.js';
import { facts, ticking } from './bits.js';
import { shapes } from './calls.js';
/** @import { Action, Run } from '../data/types.js' */
/** @import { Child } from '../lib/ui.js' */
/** @import { IconName } from '../lib/icons.js' */

/** @type {Record<string, string>} */
const outcomes = {
  answered: 'Answered', stopped: 'Stopped by a person', interrupted: 'Interrupted', cut_off: 'Cut off when DisClaw stopped',
  silent: 'Ended for showing no sign of life', too_long: 'Ended at its time limit', limit: 'Ended at a limit',
  limited: 'Put off by a usage limit', overloaded: 'Put off: the model was overloaded', unauthorized: 'Put off: the credential was rejected',
  rejected: 'Rejected by the model’s service', out_of_memory: 'Ran out of memory',
};

/** @param {Run} run */
const outcomeOf = ({ outcome }) => outcomes[outcome] ?? `Ended: ${outcome.replaceAll('_', ' ')}`;

/** @param {Run} run @param {Action[]} actions @param {Child} more */
export function timeline(run, actions, more) {
  const over = run.outcome !== '';
  const refused = actions.filter((action) => action.refused).length;
  /** @param {string} label @param {Child} value */
  const figure = (label, value) => h('div', {}, h('dt', {}, label), h('dd', {}, value));
  // A crash leaves the figures of the last model request that ended.
  const isCutOff = run.outcome === 'cut_off';
  /** @param {number} value @param {(value: number) => string} format @param {number} [least] the smallest value that is worth stating */
  const known = (value, format, least = 1) => (!isCutOff ? format(value) : value >= least ? `At least ${format(value)}` : 'Unknown');
  return h('article', { key: run.id, class: 'card run' },
    h('dl', { class: 'figures' },
      figure('Time', over ? known(run.duration_ms, duration, 1000) : ticking(() => since(run.started_at))),
      figure('Cost', known(run.usd, dollars, 0.01)),
      figure('Input', known(run.input_tokens, rounded)), figure('Output', known(run.output_tokens, rounded)),
      figure('Cache read', known(run.cache_read_tokens, rounded)), figure('Cache write', known(run.cache_write_tokens, rounded))),
    h('details', {}, h('summary', {}, facts(over ? outcomeOf(run) : 'At work', 'Audit log', refused > 0 && `${refused} refused`)), h('ol', { class: 'timeline' }, [
      step('', 0, 'clock', facts(h('strong', {}, 'Started'), dateAndTime(run.started_at))),
      actions.map((action) => actionStep(run, action)),
      !more && (over
        ? step(run.outcome === 'answered' ? 'good' : '', isCutOff ? undefined : run.duration_ms, run.outcome === 'answered' ? 'check' : 'stop',
          facts(h('strong', {}, outcomeOf(run))))
        : step('busy', undefined, 'spinner', facts(h('strong', {}, 'At work')))),
    ]), more));
}

/** @param {Run} run @param {Action} action */
function actionStep(run, { at, kind, summary, refused, reason }) {
  const [, tool, subject = summary] = (kind.endsWith('tool') && /^([\w.-]+)(?:: |$)(.*)/s.exec(summary)) || [];
  return step(refused ? 'bad' : '', Date.parse(at) - Date.parse(run.started_at), refused ? 'ban' : (shapes.get(tool ?? kind) ?? 'tool'), [
    h('p', {}, tool && [h('strong', {}, tool), ' '], subject && h('code', {}, exact(subject))),
    (refused || reason) && h('p', { class: 'small verdict' }, h('strong', {}, refused ? 'Refused' : 'Allowed'), reason && [' · ', prose(reason)]),
  ]);
}

/** @param {string} tone @param {number | undefined} ms from the start @param {IconName} shape @param {Child} content */
function step(tone, ms, shape, content) {
  return h('li', { class: tone },
    h('span', { class: 'small number' }, ms !== undefined && duration(ms)),
    h('span', { class: `mark ${tone || 'plain'}` }, icon(shape)),
    h('div', { class: 'grow' }, content));
}
