// The nodes that are avoided or tried last, below the map.

import { byId, fill, make } from "./dom.js";
import { count, dayAndTime } from "./words.js";

const list = byId("suspects");
let shown = "";

/**
 * Continues the node's name.
 * @param {import("./api.js").Suspect} suspect
 */
export function suspicionInWords({ why, avoided, until }) {
  if (!until) return `${why}; avoided while that lasts`;
  return `${why}; ${avoided ? "avoided" : "tried last"} until ${dayAndTime(until)}`;
}

/** @param {import("./api.js").NodeMap} map */
export function showSuspects({ suspects = [], suspectCount = 0 }) {
  // Drawing the same again would undo a selection of its text.
  const now = JSON.stringify([suspects, suspectCount]);
  if (now === shown) return;
  shown = now;
  list.hidden = suspectCount === 0;
  const more = suspectCount - suspects.length;
  fill(list, ...suspects.map((suspect) => make("li", make(suspect.avoided ? "i.key.avoided" : "i.key.tried-last"), make("b", suspect.name), ` ${suspicionInWords(suspect)}`)),
    more > 0 && make("li.faint", `and ${count(more, "more node")}`));
}
