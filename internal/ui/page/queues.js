// Each queue's use against its share.

import { choice, toggle } from "./choice.js";
import { coloured, queueColour, swatch } from "./colours.js";
import { buttonsFor, byId, fill, make, percent, styled } from "./dom.js";
import { amount, number } from "./words.js";

/** @param {import("./api.js").View} view */
export function showQueues({ overview: { queues = [], allocatable }, resource }) {
  // All gauges have one scale, so that queues can be compared.
  const scale = 1.15 * Math.max(1, ...queues.flatMap((queue) => [queue.used, queue.share, Math.min(queue.capability ?? 0, allocatable)]));
  buttonsFor(byId("queue-list"), queues.map((queue) => queue.name), toggle("queue")).forEach((button, index) => {
    const queue = queues[index];
    const remarks = [!queue.open && "closed", queue.waiting > 0 && `${number(queue.waiting)} pending`].filter(Boolean);
    const heading = make("p", swatch(queueColour(queue.name)), make("b", queue.name), make("span.faint", remarks.join(", ")),
      make("span.number", `${amount(queue.used, resource)} / ${amount(queue.share, resource)}`));
    button.ariaPressed = String(choice.queue === queue.name);
    fill(button, styled(heading, { "padding-left": `${Math.min(queue.depth, 6) * 14}px` }), gauge(queue, scale));
  });
}

/**
 * Use beyond the share is striped.
 * @param {import("./api.js").Queue} queue
 * @param {number} scale
 */
function gauge({ name, used, share, capability = Infinity }, scale) {
  return coloured(make("div.gauge",
    styled(make("i.borrowed"), { width: percent(used / scale) }),
    styled(make("i.used"), { width: percent(Math.min(used, share) / scale) }),
    capability <= scale && styled(make("i.limit"), { left: percent(capability / scale) }),
    share > 0 && styled(make("i.share"), { left: percent(share / scale) }),
  ), queueColour(name));
}
