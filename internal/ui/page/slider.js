// The slider that goes back in time, over a chart of use and backlog.

import { choice, choose } from "./choice.js";
import { byId, fill } from "./dom.js";
import { dayAndTime } from "./words.js";

/** @type {HTMLInputElement} */
const slider = byId("slider");
/** @type {HTMLButtonElement} */
const now = byId("now");
const steps = Number(slider.max);

now.onclick = () => choose({ at: 0 });

/** @param {import("./api.js").View} view */
export function showTime({ start, end, at, from, to, live, overview: { activity } }) {
  const length = Math.max(end - start, 1);
  slider.oninput = () => choose({ at: slider.valueAsNumber === steps ? 0 : Math.round(start + length * slider.valueAsNumber / steps) });
  slider.valueAsNumber = choice.at === 0 ? steps : Math.round(steps * (choice.at - start) / length);
  slider.ariaValueText = dayAndTime(at);
  fill(byId("clock"), dayAndTime(at));
  fill(byId("start"), dayAndTime(start));
  fill(byId("end"), dayAndTime(end));

  now.disabled = choice.at === 0;
  now.classList.toggle("live", live && now.disabled);
  const [there, goThere] = live ? ["Live", "Back to now"] : ["End of the log", "To the end"];
  fill(now, now.disabled ? there : goThere);

  const longestBacklog = Math.max(1, ...activity.map((point) => point.waiting));
  byId("use").setAttribute("d", `${stairs(activity.map((point) => point.use))}V1H0Z`);
  byId("backlog").setAttribute("d", stairs(activity.map((point) => point.waiting / longestBacklog)));
  byId("window").setAttribute("x", String((from - start) / length));
  byId("window").setAttribute("width", String(to - from < length ? (to - from) / length : 0));
}

/**
 * Returns a path across the unit square.
 * @param {number[]} heights
 */
function stairs(heights) {
  return `M0 ${1 - heights[0]}${heights.map((height, index) => `H${index / (heights.length - 1)}V${1 - height}`).join("")}`;
}
