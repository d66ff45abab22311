// The pages. All of a page's choices are in its address.

import { AgentPage } from './pages/agent.js';
import { AgentsPage } from './pages/agents.js';
import { FilesPage } from './pages/files.js';
import { MessagePage } from './pages/message.js';
import { OverviewPage } from './pages/overview.js';
import { SearchPage } from './pages/search.js';
import { TaskReviewPage, TurnReviewPage } from './pages/review.js';
import { UsagePage } from './pages/usage.js';
/** @import { Shared } from './data/shared.js' */
/** @import { IconName } from './lib/icons.js' */
/** @import { Child } from './lib/ui.js' */

/** `params` holds the named parts of the path. @typedef {{ params: Record<string, string>, query: URLSearchParams, shared: Shared }} PageProps */
/** A page with a `tab`, which is its icon, is in the navigation. @typedef {{ path: string, title: string, view: (props: PageProps) => Child, tab?: IconName }} Page */

/** @type {Page[]} */
export const pages = [
  { path: '/', title: 'Overview', view: OverviewPage, tab: 'activity' },
  { path: '/agents', title: 'Agents', view: AgentsPage, tab: 'agents' },
  { path: '/agents/:name', title: ':name', view: AgentPage },
  { path: '/agents/:name/files', title: 'Files of :name', view: FilesPage },
  { path: '/messages/:id', title: 'Message :id', view: MessagePage },
  { path: '/search', title: 'Search', view: SearchPage, tab: 'search' },
  { path: '/messages/:id/review', title: 'Changes of message :id', view: TurnReviewPage },
  { path: '/agents/:name/tasks/:task', title: 'Task :task', view: TaskReviewPage },
  { path: '/usage', title: 'Usage', view: UsagePage, tab: 'chart' },
];
