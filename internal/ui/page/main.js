import { Feed } from "./api.js";
import { choice, onChoice, readURL } from "./choice.js";
import { showDetail } from "./detail.js";
import { onRowsWanted, showLanes, wantedRows } from "./lanes.js";
import { showNodes } from "./nodes.js";
import { showQueues } from "./queues.js";
import { showTime } from "./slider.js";
import { showNotice, showSummary } from "./summary.js";

const refreshPeriod = 500;

/** @type {Feed<import("./api.js").View>} */
const views = new Feed("view", show, showNotice);
/** @type {Feed<import("./api.js").NodeMap>} */
const nodeMaps = new Feed("nodes", showNodes, showNotice);

let live = true;
/** The sequence of the log when the map was last asked for. */
let mapped = 0;

/** @param {import("./api.js").View} view */
function show(view) {
  live = view.live;
  showNotice(view.notice);
  showSummary(view);
  showTime(view);
  showQueues(view); // first, since it deals out the colours
  showLanes(view);
  showDetail(view);
  if (nodeMaps.ask({ at: choice.at, resource: view.resource }, choice.at === 0 && view.sequence !== mapped)) mapped = view.sequence;
}

/** @param {boolean} outdated */
const refresh = (outdated) => views.ask({ ...choice, ...wantedRows() }, outdated);

onChoice(() => refresh(true));
onRowsWanted(() => refresh(false));
addEventListener("hashchange", readURL);
setInterval(() => live && !document.hidden && refresh(true), refreshPeriod);
readURL();
