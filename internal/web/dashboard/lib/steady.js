// Keeps a change of the page from spoiling what a person is doing: a tap, a selection, or the focus.

/** The buttons that ask the server for something. */
const guarded = '[data-acts], form button:not([type=button])';
/** How long, in milliseconds, a finger may still be on its way to what was in a place before. */
const settleFor = 1000;

/** @type {WeakMap<Element, number>} */
const timers = new WeakMap();
/** @type {Event | undefined} */
let lastInput;
/** @type {MouseEvent | undefined} */
let lastTap;

/** Runs every drawing of the page. @param {() => void} draw */
export function steadily(draw) {
  const afterwards = [markMovedButtons(), keepSelection(), keepFocus()];
  draw();
  for (const work of afterwards) work();
}

/** Drops each tap on a button that has only just come to its place, unless the person put it there. @param {() => void} dropped */
export function guardTaps(dropped) {
  for (const type of ['click', 'keydown', 'input', 'change']) addEventListener(type, (event) => (lastInput = event), { capture: true });
  addEventListener('click', (event) => {
    if (event.detail > 0) lastTap = event;
    const button = event.target instanceof Element && event.target.closest(guarded);
    // A key, whose click has no count, goes to the focus, and that moves with its button.
    if (!button || event.detail === 0 || !button.hasAttribute('data-moved')) return;
    event.preventDefault();
    event.stopPropagation();
    dropped();
  }, { capture: true });
}

const places = () => new Map([...document.querySelectorAll(guarded)].map((button) => [button, button.getBoundingClientRect()]));

/** @param {DOMRect} place */
const isUnderFinger = ({ left, right, top, bottom }) => !!lastTap && performance.now() - lastTap.timeStamp < settleFor
  && lastTap.x >= left && lastTap.x <= right && lastTap.y >= top && lastTap.y <= bottom;

function markMovedButtons() {
  const before = places();
  // A drawing during the person's own input is no surprise to them. Only a double tap could then go wrong.
  const isOwn = !!lastInput && lastInput.eventPhase !== Event.NONE;
  return () => {
    for (const [button, now] of places()) {
      const was = before.get(button);
      if (was && Math.abs(now.y - was.y) <= now.height / 4 && Math.abs(now.x - was.x) <= now.width / 4) continue;
      if (isOwn && !isUnderFinger(now)) continue;
      button.setAttribute('data-moved', '');
      clearTimeout(timers.get(button));
      timers.set(button, setTimeout(() => button.removeAttribute('data-moved'), settleFor));
    }
  };
}

/** Preact replaces a text that grows, which drops a selection in it. */
function keepSelection() {
  const selection = getSelection();
  if (!selection?.anchorNode || !selection.focusNode || selection.isCollapsed) return () => {};
  const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
  const ends = [anchorNode, focusNode].map((node) => ({ node, text: node.nodeValue ?? '' }));
  return () => {
    const same = selection.anchorOffset === anchorOffset && selection.focusOffset === focusOffset;
    if (!same && ends.every(({ node, text }) => node.isConnected && node.nodeValue?.startsWith(text))) {
      selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
    }
  };
}

/** When what has the focus goes, the focus stays on what stood around it. It never goes to another button. */
function keepFocus() {
  /** @type {HTMLElement[]} */
  const around = [];
  for (let at = document.activeElement; at instanceof HTMLElement && at !== document.body; at = at.parentElement) around.push(at);
  return () => {
    const heir = document.activeElement === document.body && around.find((element) => element.isConnected);
    if (!heir) return;
    if (heir.tabIndex < 0) heir.tabIndex = -1;
    heir.focus({ preventScroll: true });
  };
}
