// Frees the shared origin of the last preview, and then opens the next.

export {}; // a module, for the await below

const text = /** @type {HTMLElement} */ (document.getElementById('text'));

/** @param {'erase' | 'enter'} step */
async function post(step) {
  const response = await fetch('/.disclaw/' + step, { method: 'POST', body: new URLSearchParams({ key: text.dataset.key ?? '' }) });
  if (response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  throw new Error(page.getElementById('text')?.textContent ?? response.statusText);
}

/**
 * Only a service worker can list an origin's tabs and workers.
 * @returns {Promise<number>} how many others there were, or NaN if the worker did not answer
 */
async function sendOthersAway() {
  const registration = await navigator.serviceWorker.register('/.disclaw/worker.js', { scope: '/' });
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = (event) => resolve(event.data);
    setTimeout(() => resolve(NaN), registration.active ? 2000 : 0);
    registration.active?.postMessage(null, [port2]);
  });
}

try {
  if (!navigator.serviceWorker) throw new Error('This browser cannot keep previews apart. Open the link in another, outside private mode.');
  await post('erase'); // With the cookie gone, no further page of the last preview can load.
  const hint = setTimeout(() => (text.textContent = 'Close the other tabs that show a preview. This one then opens.'), 5000);
  while ((await sendOthersAway()) !== 0) await new Promise((resolve) => setTimeout(resolve, 100));
  clearTimeout(hint);
  await post('erase'); // Its tabs could store more until they left.
  sessionStorage.clear();
  window.name = '';
  await post('enter');
  location.replace('/');
} catch (error) {
  text.textContent = /** @type {Error} */ (error).message;
}
