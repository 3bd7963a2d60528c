// The figures at the top of the page.

import { choose } from "./choice.js";
import { byId, fill, make, visible } from "./dom.js";
import { amount, duration, number, unitOf } from "./words.js";

/** @type {HTMLSelectElement} */
const resources = byId("resource");
resources.onchange = () => choose({ resource: resources.value });

/** @param {import("./api.js").View} view */
export function showSummary({ overview, resource }) {
  fill(byId("figures"), ...[
    [number(overview.running), "running"],
    [number(overview.waiting), "pending"],
    [overview.waiting > 0 ? duration(overview.longestWait) : "–", "longest wait"],
    [amount(overview.used, resource), `of ${amount(overview.allocatable, resource)} ${unitOf(resource).name} in use`],
  ].map(([value, name]) => make("div", make("dt", name), make("dd.number", value))));

  const names = [...new Set([...overview.resources ?? [], resource])];
  if (String(names) !== String([...resources.options].map((option) => option.value))) {
    fill(resources, ...names.map((name) => new Option(visible(name), name)));
  }
  if (resources.value !== resource) resources.value = resource;
}

/** @param {string} message */
export function showNotice(message) {
  const notice = byId("notice");
  notice.hidden = message === "";
  if (notice.textContent !== visible(message)) fill(notice, message);
}
