// Names and messages come from a cluster's users. They reach the page through
// this file, only ever as text; the server's content policy forbids any other way.

/**
 * Spells out what a browser would hide or obey: terminal escapes, and changes of direction.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(/[\p{Cc}\p{Cf}]/gu, (character) => {
    const code = (character.codePointAt(0) ?? 0).toString(16);
    return code.length <= 2 ? `\\x${code.padStart(2, "0")}` : `\\u${code.padStart(4, "0")}`;
  });
}

/** @typedef {Node|string|false|undefined} Child */

/**
 * Replaces an element's children. Those that are false or undefined are left out.
 * @template {Element} E
 * @param {E} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => (typeof child === "string" ? visible(child) : child || [])));
  return parent;
}

/**
 * Makes an element from a tag and its classes, as in "span.job".
 * @param {string} selector
 * @param {...Child} children
 */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, ...children);
}

/**
 * @template {HTMLElement} E
 * @param {E} element
 * @param {Record<string, string|number>} properties
 */
export function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, String(value));
  return element;
}

/** @param {number} part */
export const percent = (part) => `${100 * Math.min(Math.max(part, 0), 1)}%`;

/**
 * @template {Element} [E=HTMLElement]
 * @param {string} id
 */
export const byId = (id) => /** @type {E} */ (document.querySelector(`#${id}`));

/**
 * Gives a parent one button for each key, in order. A button that stays is the
 * same element, so an update takes away neither the focus nor a click under way.
 * @param {HTMLElement} parent
 * @param {string[]} keys
 * @param {(key: string) => void} press
 */
export function buttonsFor(parent, keys, press) {
  const old = new Map([...parent.querySelectorAll("button")].map((button) => [button.value, button]));
  for (const [key, button] of old) if (!keys.includes(key)) button.remove();
  return keys.map((key, index) => {
    const button = old.get(key) ?? Object.assign(document.createElement("button"), { value: key, onclick: () => press(key) });
    if (parent.children[index] !== button) parent.insertBefore(button, parent.children[index] ?? null);
    return button;
  });
}
