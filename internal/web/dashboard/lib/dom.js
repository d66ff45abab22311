// Views describe the page as data, and patch changes only what differs from the last description.
// So typing, selections, focus, open <details> and scrolling outlast an update, and since a string
// can only ever become a text node or an attribute's value, nothing that an agent wrote is markup.

/**
 * Attributes, and besides: `key` tells siblings apart, `onclick` and the like are handlers, `--name`
 * is a CSS variable, and `from` is all that a function given as the child depends on.
 * @typedef {Record<string, any>} Props
 */
/** @typedef {{ tag: string, props: Props, children: Child[] }} View */
/** @typedef {View | string | number | false | null | undefined | { [at: number]: Child } | (() => Child)} Child */
/** @typedef {{ key: string, view: View | string }} Slot */

/** @type {WeakMap<Node, Slot>} */
const drawn = new WeakMap();

/** @param {string} tag @param {Props} [props] @param {Child[]} children @returns {View} */
export const h = (tag, props = {}, ...children) => ({ tag, props, children });

/** Makes an element's children match a description. @param {Element} parent @param {Child} children */
export function patch(parent, children) {
  const slots = flatten(children, '', []);
  const wanted = new Set(slots.map((slot) => slot.key));
  /** @type {Map<string, ChildNode>} */
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const key = drawn.get(node)?.key;
    if (key !== undefined && wanted.has(key) && !kept.has(key)) kept.set(key, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const slot of slots) {
    const node = kept.get(slot.key) ?? create(slot.view);
    kept.delete(slot.key);
    update(node, slot);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * A child without a key is known by its place in the source, which an absent sibling does not shift.
 * @param {Child} child @param {string} place @param {Slot[]} slots
 */
function flatten(child, place, slots) {
  if (Array.isArray(child)) child.forEach((item, i) => flatten(item, `${place}.${i}`, slots));
  else if (typeof child === 'function') flatten(child(), place, slots);
  else if (child && typeof child === 'object' && 'tag' in child) slots.push({ key: `${child.tag} ${child.props.key ?? place}`, view: child });
  else if (child || child === 0) slots.push({ key: place, view: String(child) });
  return slots;
}

/** @param {View | string} view @returns {ChildNode} */
function create(view) {
  if (typeof view === 'string') return document.createTextNode('');
  if (view.tag === 'svg' || view.tag === 'path') return document.createElementNS('http://www.w3.org/2000/svg', view.tag);
  return document.createElement(view.tag);
}

/** @param {ChildNode} node @param {Slot} slot */
function update(node, slot) {
  const { view } = slot;
  const before = /** @type {View | undefined} */ (drawn.get(node)?.view);
  drawn.set(node, slot);
  if (typeof view === 'string') {
    setText(/** @type {Text} */ (node), view);
    return;
  }
  const element = /** @type {HTMLElement} */ (node);
  for (const name of Object.keys({ ...before?.props, ...view.props })) {
    if (view.props[name] !== before?.props[name]) setProp(element, name, view.props[name]);
  }
  if (view.props.from === undefined || view.props.from !== before?.props.from) patch(element, view.children);
}

/** Growing text is appended, since replacing it would drop a selection. @param {Text} node @param {string} text */
function setText(node, text) {
  if (!text.startsWith(node.data)) node.data = text;
  else if (text.length > node.length) node.appendData(text.slice(node.length));
}

/** @param {HTMLElement} element @param {string} name @param {any} value */
function setProp(element, name, value) {
  if (name === 'key' || name === 'from') return;
  if (name.startsWith('on') || name === 'selected') Object.assign(element, { [name]: value });
  else if (name.startsWith('--')) element.style.setProperty(name, value ?? null);
  else if (value === false || value === undefined) element.removeAttribute(name);
  else element.setAttribute(name, value === true && !name.startsWith('aria-') ? '' : value);
}
