import { make, styled } from "./dom.js";

const queueColours = 8;

/** @type {Map<string, number>} */
const queues = new Map();

/**
 * Names the CSS variable of a queue's colour, which it keeps while the page is open.
 * @param {string} queue
 */
export function queueColour(queue) {
  if (queue === "") return "--other";
  if (!queues.has(queue)) queues.set(queue, queues.size % queueColours);
  return `--queue-${queues.get(queue)}`;
}

/**
 * @param {HTMLElement} element
 * @param {string} variable
 */
export const coloured = (element, variable) => styled(element, { "--colour": `var(${variable})` });

/** @param {string} variable */
export const swatch = (variable) => coloured(make("i.key"), variable);
