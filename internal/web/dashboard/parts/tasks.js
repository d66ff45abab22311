// An agent's open tasks, each of which leads to its review.

import { useData } from '../data/live.js';
import { get } from '../data/session.js';
import { toTask } from '../lib/links.js';
import { exact, prose } from '../lib/text.js';
import { h } from '../lib/ui.js';
import { badge, facts, section, when } from './bits.js';
/** @import { Task } from '../data/review.js' */

/** @param {{ agent: string }} props */
export function Tasks({ agent }) {
  const { data } = useData(`tasks of ${agent}`, () => /** @type {Promise<{ tasks: Task[] }>} */ (get(`/agents/${agent}/tasks`)));
  if (!data?.tasks.length) return null;
  return section('Tasks', false, h('ul', { class: 'card rows changed-files' }, data.tasks.map((task) => h('li', { key: task.name },
    h('a', { href: toTask(agent, task.name) },
      h('div', { class: 'grow' }, h('strong', { class: 'line', dir: 'auto' }, prose(task.title)), facts(task.branch && exact(task.branch), when(task.created_at))),
      task.working ? badge('working') : h('span', { class: 'to-review' }, 'Review'))))));
}
