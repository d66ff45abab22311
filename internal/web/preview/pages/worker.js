// Sends the origin's other tabs away for switch.js, and answers with how many tabs and workers it found.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/** @param {ExtendableMessageEvent} event */
async function sendOthersAway(event) {
  await worker.clients.claim();
  const all = await worker.clients.matchAll({ type: 'all', includeUncontrolled: true });
  const others = all.filter((client) => client.id !== /** @type {Client} */ (event.source).id);
  // A tab that refuses to leave is counted again.
  await Promise.allSettled(others.map((client) => client instanceof WindowClient && client.navigate('/.disclaw/left')));
  event.ports[0].postMessage(others.length);
}

worker.addEventListener('message', (event) => event.waitUntil(sendOthersAway(event)));
