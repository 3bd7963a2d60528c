// Gangs as lanes over time. Only the rows near the visible ones are asked for and drawn.

import { choice, choose, onChoice, toggle } from "./choice.js";
import { coloured, queueColour, swatch } from "./colours.js";
import { buttonsFor, byId, fill, make, percent, styled, visible } from "./dom.js";
import { amount, day, duration, milestoneNames, number, stateInWords, time, unitOf } from "./words.js";

/** @typedef {import("./api.js").View} View */
/** @typedef {import("./api.js").Gang} Gang */

const scroller = byId("scroller");
const rowHeight = parseFloat(getComputedStyle(scroller).getPropertyValue("--row"));
const spareRows = 20;

/** @type {HTMLInputElement} */
const search = byId("search");
/** @type {HTMLSelectElement} */
const span = byId("span");
search.oninput = () => choose({ text: search.value });
span.onchange = () => choose({ span: Number(span.value) });

const filters = () => JSON.stringify([choice.text, choice.queue, choice.milestone]);
let lastFilters = filters();
onChoice(() => {
  if (search.value !== choice.text) search.value = choice.text;
  span.value = String(choice.span);
  if (lastFilters !== filters()) scroller.scrollTop = 0;
  lastFilters = filters();
});

let ends = { from: 0, to: 0 };
new ResizeObserver(showAxis).observe(byId("axis"));

/** @param {() => void} listener */
export function onRowsWanted(listener) {
  scroller.onscroll = listener;
  new ResizeObserver(listener).observe(scroller);
}

export function wantedRows() {
  const page = Math.floor(scroller.scrollTop / rowHeight / spareRows);
  return { offset: Math.max(0, page - 1) * spareRows, limit: Math.ceil(scroller.clientHeight / rowHeight) + 3 * spareRows };
}

/** @param {View} view */
export function showLanes(view) {
  const { gangs = [], offset, total } = view.list;
  showMilestones(view.list.milestones);
  ends = view;
  showAxis();
  fill(byId("unit"), unitOf(view.resource).name);
  const filtered = choice.text + choice.queue + choice.milestone !== "";
  fill(byId("no-gangs"), filtered ? "No gang matches." : "No gang waits or runs in this time.").hidden = total > 0;
  const lanes = styled(byId("lanes"), { height: `${total * rowHeight}px` });
  buttonsFor(lanes, gangs.map((gang) => gang.id), toggle("gang")).forEach((row, index) => {
    showRow(styled(row, { top: `${(offset + index) * rowHeight}px` }), gangs[index], view);
  });
}

/** @param {import("./api.js").GangList["milestones"]} counts */
function showMilestones(counts) {
  for (const button of buttonsFor(byId("milestones"), Object.keys(milestoneNames), toggle("milestone"))) {
    const milestone = /** @type {import("./api.js").Milestone} */ (button.value);
    button.ariaPressed = String(choice.milestone === milestone);
    fill(button, swatch(`--${milestone}`), milestoneNames[milestone], make("span.faint.number", number(counts[milestone] ?? 0)));
  }
}

const second = 1000, minute = 60 * second, hour = 60 * minute, wholeDay = 24 * hour;
const tickSteps = [[second, 1, 2, 5, 15, 30], [minute, 1, 2, 5, 10, 15, 30], [hour, 1, 2, 6, 12], [wholeDay, 1, 2, 7, 30]]
  .flatMap(([unit, ...multiples]) => multiples.map((multiple) => unit * multiple));
const tickWidth = 64;

function showAxis() {
  const { from, to } = ends, axis = byId("axis"), ticks = [];
  const least = (to - from) * tickWidth / Math.max(axis.clientWidth, tickWidth);
  const step = tickSteps.find((step) => step >= least) ?? least;
  const zone = new Date(from).getTimezoneOffset() * minute;
  for (let at = Math.ceil((from - zone) / step) * step + zone; at < to - least * 0.8; at += step) {
    const label = (at - zone) % wholeDay === 0 ? day(at) : time(at).slice(0, step < minute ? 8 : 5);
    ticks.push(styled(make("time", label), { left: percent((at - from) / (to - from)) }));
  }
  fill(axis, ...ticks);
}

/**
 * @param {HTMLElement} row
 * @param {Gang} gang
 * @param {View} view
 */
function showRow(row, gang, view) {
  row.className = "columns";
  row.title = visible(`${gang.job} in ${gang.namespace}: ${stateInWords(gang.milestone, gang.cause)}`);
  row.ariaPressed = String(choice.gang === gang.id);
  fill(row,
    make("span.job", gang.job.slice(gang.job.indexOf("/") + 1), " ", make("span.faint", gang.namespace)),
    make("span", gang.queue !== "" && swatch(queueColour(gang.queue)), gang.queue),
    make("span.number", amount(gang.amount, view.resource)),
    make("span", swatch(`--${gang.milestone}`), stateInWords(gang.milestone, gang.cause), " ", make("span.faint", duration(view.at - gang.since))),
    lane(gang.segments ?? [], view));
}

/**
 * @param {import("./api.js").Segment[]} segments
 * @param {View} view
 */
function lane(segments, { from, to, at }) {
  /** @param {number} instant */
  const place = (instant) => Math.max(0, instant - from) / Math.max(to - from, 1);
  const ends = [...segments.map((segment) => place(segment.at)), 1];
  const drawn = segments.at(-1)?.milestone === "finished" ? segments.slice(0, -1) : segments;
  const bar = make("span.bar", ...drawn.map(({ milestone }, index) =>
    styled(coloured(make("i"), `--${milestone}`), { "flex-grow": 1e6 * (ends[index + 1] - ends[index]) + 1 })));
  styled(bar, { right: percent(1 - ends[drawn.length]), "min-width": percent(ends[drawn.length] - ends[0]) });
  return make("span.lane", bar, at < to && styled(make("span.future"), { left: percent(place(at)) }));
}
