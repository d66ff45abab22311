// The addresses of the pages, which router.js reads.

/** @param {string} name @param {string} [conversation] */
export const toAgent = (name, conversation) => `#/agents/${name}${conversation === undefined ? '' : `?${new URLSearchParams({ conversation })}`}`;

/** @param {number} id */
export const toMessage = (id) => `#/messages/${id}`;

/** @param {Record<string, string>} choices */
export const toUsage = (choices) => `#/usage?${new URLSearchParams(Object.entries(choices).filter(([, value]) => value))}`;

/** A path starts at the workspace's top. @param {string} agent @param {string} [folder] */
export const toFolder = (agent, folder) => `#/agents/${agent}/files${folder ? `?${new URLSearchParams({ folder })}` : ''}`;

/** @param {string} agent @param {string} path */
export const toFile = (agent, path) => `#/agents/${agent}/files?${new URLSearchParams({ path })}`;

/** @param {string} q @param {string} [agent] */
export const toSearch = (q, agent) => `#/search?${new URLSearchParams(agent ? { q, agent } : { q })}`;

/** @param {number | string} id of a message @param {number} [file] to go to, from 1 */
export const toReview = (id, file) => `#/messages/${id}/review${file ? `?file=${file}` : ''}`;

/** @param {string} agent @param {string} task */
export const toTask = (agent, task) => `#/agents/${agent}/tasks/${task}`;
