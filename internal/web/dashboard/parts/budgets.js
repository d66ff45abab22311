// How much of each budget is used.

import { h } from '../lib/ui.js';
import { counted, dollars, relative, rounded } from '../lib/format.js';
import { empty, section } from './bits.js';
/** @import { Gauge } from '../data/types.js' */

/** @param {Gauge[]} gauges */
export function budgets(gauges) {
  if (gauges.length === 0) {
    return section('Budgets', false, empty('chart', 'No budget is set', 'Set `daily_budget` or `monthly_budget` in `disclaw.yaml`.'));
  }
  const owners = [...new Set(gauges.map((gauge) => gauge.agent ?? ''))].sort();
  return section('Budgets', false, h('ul', { class: 'card rows budgets' }, owners.map((owner) => {
    const own = gauges.filter((gauge) => (gauge.agent ?? '') === owner);
    return h('li', { key: owner },
      h('header', {}, h('strong', {}, owner || 'All agents'), h('span', { class: 'small' }, `${owner ? 'Daily' : 'Monthly'}, resets ${relative(own[0].resets)}`)),
      own.map(meter));
  })));
}

/** @param {Gauge} gauge */
function meter({ measure, used, limit }) {
  const percent = Math.floor((used / limit) * 100 + 1e-9);
  const words = measure === 'usd' ? `${dollars(used)} of ${dollars(limit)}` : `${rounded(used)} of ${counted(limit, measure.slice(0, -1))}`;
  return h('div', { class: `meter ${percent >= 100 ? 'bad' : percent >= 80 ? 'warn' : 'busy'}` },
    h('span', { class: 'small' }, words),
    h('span', { class: 'bar', style: { '--share': Math.min(used / limit, 1) } }),
    h('span', { class: 'small number' }, percent >= 100 ? 'Used up' : `${percent}%`));
}
