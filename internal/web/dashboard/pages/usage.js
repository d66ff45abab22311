// Runs, tokens and cost over time.

import { useData } from '../data/live.js';
import { get } from '../data/session.js';
import { h, useState } from '../lib/ui.js';
import { dayName, dollars, rounded } from '../lib/format.js';
import { toUsage } from '../lib/links.js';
import { prose } from '../lib/text.js';
import { empty, pending, section, tiles } from '../parts/bits.js';
import { budgets } from '../parts/budgets.js';
import { chart, sum } from '../parts/chart.js';
/** @import { Measure, RequesterSpend, Usage } from '../data/types.js' */
/** @import { PageProps } from '../pages.js' */
/** @import { Child } from '../lib/ui.js' */

/** @type {Record<Measure, { label: string, format: (value: number) => string, leastStep: number }>} */
const measures = {
  usd: { label: 'Cost', format: dollars, leastStep: 0.01 },
  tokens: { label: 'Tokens', format: rounded, leastStep: 1 },
  runs: { label: 'Runs', format: rounded, leastStep: 1 },
};
const measureNames = /** @type {Measure[]} */ (Object.keys(measures));
const ranges = ['7', '30', '90'];
/** As many as styles/usage.css has patterns for. */
const mostSeries = 6;
/** Days that are over hardly change, so in between only today is fetched. */
const reloadEvery = 60_000;

/** Stands in the address for the deleted agents, which the API gives the empty name. No agent's name has a space. */
const deleted = 'deleted agents';

/** @param {string} agent */
const nameOf = (agent) => agent || 'Deleted agents';

/** @param {URLSearchParams} query */
const choicesIn = (query) => ({
  measure: measureNames.find((name) => name === query.get('measure')) ?? 'usd',
  days: ranges.find((days) => days === query.get('days')) ?? '30',
  agent: query.get('agent') ?? '',
});

/** @typedef {Usage & { loadedAt: number }} LoadedUsage */

/** @param {string} days @param {LoadedUsage | undefined} previous @returns {Promise<LoadedUsage>} */
async function load(days, previous) {
  if (previous && Date.now() - previous.loadedAt < reloadEvery) {
    /** @type {Usage} */
    const today = await get('/usage', { days: 1 });
    if (today.days[0].date === previous.days.at(-1)?.date) return { ...previous, ...today, days: [...previous.days.slice(0, -1), ...today.days] };
  }
  return { ...(await get('/usage', { days })), loadedAt: Date.now() };
}

/** @param {PageProps} props */
export function UsagePage({ query, shared }) {
  const choices = choicesIn(query);
  // A deletion moves an agent's spending on past days too.
  const key = `usage ${choices.days} ${shared.agents.map(({ name }) => name)}`;
  const { data: usage, error } = useData(key, (/** @type {LoadedUsage | undefined} */ previous) => load(choices.days, previous), { keep: true });
  if (!usage) return pending(error);
  const options = new Map([['', 'All agents']]);
  for (const { name } of shared.agents) options.set(name, name);
  if (choices.agent === deleted || usage.days.some((day) => '' in day.agents)) options.set(deleted, nameOf(''));
  const isKnown = options.has(choices.agent);
  if (!isKnown) options.set(choices.agent, `${choices.agent.slice(0, 40)} (not found)`);
  return [h('h1', {}, 'Usage'), controls(choices, options), isKnown ? h(Report, { usage, choices }) : notFound(choices)];
}

/** @param {Record<string, string>} choices */
function notFound(choices) {
  return [
    empty('chart', `There is no agent called ${choices.agent.slice(0, 40)}`, 'If it was deleted, what it spent still counts, together with the other deleted agents.'),
    h('p', {}, h('a', { class: 'button', href: toUsage({ ...choices, agent: deleted }) }, 'Show deleted agents')),
  ];
}

/** @param {{ usage: Usage, choices: ReturnType<typeof choicesIn> }} props */
function Report({ usage, choices }) {
  const [daysBack, setDaysBack] = useState(0);
  /** @param {string} agent */
  const isChosen = (agent) => !choices.agent || choices.agent === (agent || deleted);
  const today = usage.days.length - 1;
  const picked = Math.max(today - daysBack, 0);

  /** @param {string[]} agents @param {Measure} measure */
  const byDay = (agents, measure) => usage.days.map((day) => sum(agents.map((agent) => day.agents[agent]?.[measure] ?? 0)));
  /** @param {string[]} agents @param {Measure} measure */
  const total = (agents, measure) => sum(byDay(agents, measure));

  /** @param {string[]} agents the busiest first */
  function plot(agents) {
    const { measure, agent } = choices;
    const apart = agents.length > mostSeries ? agents.slice(0, mostSeries - 1) : agents;
    const series = apart.map((name) => ({ name: nameOf(name), values: byDay([name], measure) }));
    if (apart.length < agents.length) series.push({ name: `${agents.length - apart.length} others`, values: byDay(agents.slice(apart.length), measure) });
    return chart({
      ...measures[measure], series, picked,
      label: `${measures[measure].label} by day`,
      dates: usage.days.map((day) => day.date),
      limit: usage.budgets.find((gauge) => gauge.agent === agent && gauge.measure === measure)?.limit,
      pick: (day) => setDaysBack(today - day),
    });
  }

  /** @param {string[]} agents */
  function dayTable(agents) {
    const columns = Object.fromEntries(measureNames.map((measure) => [measure, byDay(agents, measure)]));
    return h('details', {}, h('summary', {}, 'Show as a table'),
      table('Day', usage.days.map((day, i) => ({ name: dayName(day.date), value: (/** @type {Measure} */ m) => columns[m][i] })).reverse()));
  }

  /** @param {string[]} agents */
  function requesterTable(agents) {
    /** @type {Map<string, RequesterSpend[]>} */
    const byRequester = new Map();
    for (const spend of usage.days.flatMap((day) => day.requesters ?? [])) {
      const key = `${spend.asked_by_id} ${spend.asked_by}`;
      if (isChosen(spend.agent)) byRequester.set(key, [...(byRequester.get(key) ?? []), spend]);
    }
    /** @type {Row[]} */
    const rows = [...byRequester.values()].map((spends) => ({
      name: h('bdi', {}, prose(spends[0].asked_by)),
      value: (/** @type {Measure} */ measure) => sum(spends.map((spend) => spend[measure])),
    }));
    rows.sort((a, b) => b.value(choices.measure) - a.value(choices.measure));
    // Who asked goes with a message, when that expires or its agent is deleted.
    const rest = (/** @type {Measure} */ measure) => Math.max(total(agents, measure) - sum(rows.map(({ value }) => value(measure))), 0);
    const all = rest('runs') > 0 ? [...rows, { name: 'No longer on record', value: rest }] : rows;
    return all.length > 0 && section('Who asked', false, table('Asked by', all));
  }

  // Ranked by one measure, so that an agent keeps its pattern when another is chosen.
  const agents = [...new Set(usage.days.flatMap((day) => Object.keys(day.agents)))]
    .filter(isChosen)
    .map((agent) => ({ agent, tokens: total([agent], 'tokens') }))
    .sort((a, b) => b.tokens - a.tokens)
    .map(({ agent }) => agent);
  return [
    tiles([
      [`Cost in ${usage.days.length} days`, dollars(total(agents, 'usd'))],
      ['Cost a day', dollars(total(agents, 'usd') / usage.days.length)],
      ['Tokens', rounded(total(agents, 'tokens'))],
      ['Runs', rounded(total(agents, 'runs'))],
    ]),
    section(`${measures[choices.measure].label} by day`, h('span', { class: 'small' }, `Days in ${usage.time_zone}`),
      agents.length > 0 ? [plot(agents), dayTable(agents)] : empty('chart', 'Nothing was used in these days', 'The chart fills as agents work.')),
    h('div', { class: 'columns' },
      agents.length > 0 && section('By agent', false, table('Agent', agents.map((agent) => ({
        name: h('a', { href: toUsage({ ...choices, agent: agent || deleted }) }, nameOf(agent)),
        value: (/** @type {Measure} */ measure) => total([agent], measure),
      })))),
      budgets(usage.budgets.filter((gauge) => !choices.agent || !gauge.agent || gauge.agent === choices.agent))),
    requesterTable(agents),
    h('p', { class: 'small' }, 'Cost is at API list prices, also under a subscription. Tokens include those read from the cache.'),
  ];
}

/** @param {Record<string, string>} choices @param {Map<string, string>} agents labels by value */
function controls(choices, agents) {
  /** @param {string} name @param {[value: string, label: string][]} options */
  const segments = (name, options) => h('nav', { class: 'segments', 'aria-label': name }, options.map(([value, label]) =>
    h('a', { href: toUsage({ ...choices, [name]: value }), 'aria-current': choices[name] === value || undefined }, label)));
  const onChange = (/** @type {{ currentTarget: HTMLSelectElement }} */ event) => location.assign(toUsage({ ...choices, agent: event.currentTarget.value }));
  return h('div', { class: 'controls' },
    segments('measure', measureNames.map((name) => [name, measures[name].label])),
    segments('days', ranges.map((days) => [days, `${days} days`])),
    h('select', { 'aria-label': 'Agent', onChange }, [...agents].map(([value, label]) =>
      h('option', { key: value, value, selected: value === choices.agent }, label))));
}

/** @typedef {{ name: Child, value: (measure: Measure) => number }} Row */

/** @param {string} subject @param {Row[]} rows */
function table(subject, rows) {
  return h('div', { class: 'card' }, h('table', {},
    h('tr', {}, h('th', {}, subject), measureNames.map((measure) => h('th', { class: 'number' }, measures[measure].label))),
    rows.map(({ name, value }) => h('tr', {},
      h('td', {}, name), measureNames.map((measure) => h('td', { class: 'number' }, measures[measure].format(value(measure))))))));
}
