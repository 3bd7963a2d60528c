// Amounts, times and states, as people say them.

/** @type {Record<import("./api.js").Milestone, string>} */
export const milestoneNames = {
  waiting: "Waiting", admitted: "Admitted", bound: "Bound", ready: "Workers Ready", released: "Launcher released", finished: "Finished",
};

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

/** @param {number} value */
export const number = (value) => numbers.format(value);

/**
 * @param {number} value
 * @param {string} noun
 */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/**
 * @param {string} resource
 * @returns {{name: string, size: number}}
 */
export function unitOf(resource) {
  if (resource === "cpu") return { name: "CPUs", size: 1000 };
  if (/^(memory|ephemeral-storage|hugepages-.*)$/.test(resource)) return { name: "GiB", size: 2 ** 30 };
  return { name: resource.endsWith("/gpu") ? "GPUs" : resource.slice(resource.indexOf("/") + 1), size: 1 };
}

/**
 * @param {number} value
 * @param {string} resource
 */
export const amount = (value, resource) => number(value / unitOf(resource).size);

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = Math.floor(Math.max(milliseconds, 0) / 1000), minutes = Math.floor(seconds / 60), hours = Math.floor(minutes / 60);
  if (seconds < 120) return `${seconds}s`;
  if (minutes < 120) return `${minutes}m`;
  return hours < 48 ? `${hours}h` : `${Math.floor(hours / 24)}d`;
}

const times = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });
const days = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });

/** @param {number} at */
export const time = (at) => times.format(at);

/** @param {number} at */
export const day = (at) => days.format(at);

/** @param {number} at */
export const dayAndTime = (at) => `${day(at)}, ${time(at)}`;

/**
 * Names a gang's state by the cause of its wait, if it has one: "NoRoom" is "No room".
 * @param {import("./api.js").Milestone} milestone
 * @param {string} [cause]
 */
export const stateInWords = (milestone, cause) => cause?.replace(/\B[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`) ?? milestoneNames[milestone];
