// What needs a person, what is at work, and what has just happened.

import { useFinished } from '../data/finished.js';
import { h } from '../lib/ui.js';
import { dollars, rounded } from '../lib/format.js';
import { olderButton } from '../parts/act.js';
import { notice, pending, section, tiles } from '../parts/bits.js';
import { entryRow } from '../parts/entry.js';
import { questions } from '../parts/questions.js';
import { Queue } from '../parts/queue.js';
import { noAgents } from './agents.js';
/** @import { Agent } from '../data/types.js' */
/** @import { PageProps } from '../pages.js' */

/** @param {PageProps} props */
export function OverviewPage({ shared }) {
  const { data: finished, error } = useFinished();
  if (!finished) return pending(error);
  return [
    h('h1', {}, 'Overview'),
    tiles([
      ['Running', shared.queue.running.length],
      ['Waiting', shared.queue.waiting_count],
      ['Runs today', rounded(shared.today.runs)],
      ['Cost today', dollars(shared.today.usd)],
    ]),
    questions(shared.questions),
    shared.agents.length === 0 ? noAgents() : h(Queue, { shared }),
    overBudget(shared.agents),
    finished.entries.length > 0 && section('Finished', false, h('ul', { class: 'card rows' }, finished.entries.map(entryRow)), olderButton(finished)),
  ];
}

/** The monthly budget stops all agents, and is told once. @param {Agent[]} agents */
function overBudget(agents) {
  const reasons = [...new Set(agents.flatMap((agent) => agent.over_budget ?? []))];
  return reasons.length > 0 && section('Over budget', false, reasons.map((reason) => notice('', reason)));
}
