// The addresses of the pages, which router.js reads.

/** @param {string} name @param {string} [conversation] */
export const toAgent = (name, conversation) => `#/agents/${name}${conversation === undefined ? '' : `?${new URLSearchParams({ conversation })}`}`;

/** @param {number} id */
export const toMessage = (id) => `#/messages/${id}`;

/** @param {Record<string, string>} choices */
export const toUsage = (choices) => `#/usage?${new URLSearchParams(Object.entries(choices).filter(([, value]) => value))}`;
