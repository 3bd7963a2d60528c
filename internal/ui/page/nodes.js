// The map of the nodes, on a canvas, since there may be thousands. Each is a
// bar, coloured by the queues of its tenants; a few devices are drawn one by one.

import { choice, onChoice, toggle } from "./choice.js";
import { queueColour, swatch } from "./colours.js";
import { byId, fill, make, styled, visible } from "./dom.js";
import { showSuspects, suspicionInWords } from "./suspects.js";
import { amount, count, number, unitOf } from "./words.js";

/** @typedef {import("./api.js").NodeUse} NodeUse */
/** @typedef {{width: number, height: number, gap: number, caption: number}} Cell */

/** The first of these with which all nodes fit is used, or else the last. @type {Cell[]} */
const cells = [
  { width: 144, height: 18, gap: 12, caption: 16 },
  { width: 104, height: 14, gap: 10, caption: 16 },
  { width: 80, height: 12, gap: 8, caption: 15 },
  { width: 64, height: 10, gap: 7, caption: 15 },
  { width: 48, height: 10, gap: 5, caption: 0 },
  { width: 24, height: 7, gap: 3, caption: 0 },
  { width: 16, height: 5, gap: 2, caption: 0 },
  { width: 8, height: 4, gap: 1, caption: 0 },
  { width: 5, height: 4, gap: 1, caption: 0 },
];
const mostSlots = 16;

/** @type {HTMLCanvasElement} */
const canvas = byId("map");
const floor = byId("floor"), tooltip = byId("tooltip");
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @type {Required<import("./api.js").NodeMap>} */
let map = { resource: "cpu", nodes: [], gangs: [], suspects: [], suspectCount: 0 };
let grid = { cell: cells[0], columns: 1, pitchX: 1, pitchY: 1, height: 0 };
let highlighted = "";

/** @param {import("./api.js").NodeMap} answer */
export function showNodes(answer) {
  map = { nodes: [], gangs: [], suspects: [], suspectCount: 0, ...answer };
  showSuspects(map);
  const idle = map.nodes.filter((node) => !node.tenants && !node.cordoned && !node.suspect?.avoided).length;
  canvas.ariaLabel = `${count(map.nodes.length, "node")} with ${map.resource}, ${number(idle)} idle${map.suspectCount > 0 ? `, ${number(map.suspectCount)} suspect` : ""}`;
  fill(byId("node-count"), canvas.ariaLabel);
  draw();
}

onChoice(() => highlighted !== choice.gang && draw());
new ResizeObserver(draw).observe(floor);
matchMedia("(prefers-color-scheme: dark)").onchange = draw;

function layOut() {
  const grids = cells.map((cell) => {
    const columns = Math.max(1, Math.floor((canvas.clientWidth + cell.gap) / (cell.width + cell.gap)));
    const pitchY = cell.caption + cell.height + cell.gap;
    const pitchX = Math.floor((canvas.clientWidth + cell.gap) / columns);
    return { cell, columns, pitchX, pitchY, height: Math.max(0, Math.ceil(map.nodes.length / columns) * pitchY - cell.gap) };
  });
  return grids.find((grid) => grid.height <= floor.clientHeight) ?? grids[grids.length - 1];
}

function draw() {
  grid = layOut();
  highlighted = choice.gang;
  styled(canvas, { height: `${grid.height}px` });
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = grid.height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  pen.font = `10.5px ${style.fontFamily}`;
  pen.lineWidth = 1.5;
  /** @type {Record<string, string>} */
  const known = {};
  /** @param {string} variable */
  const colour = (variable) => known[variable] ??= style.getPropertyValue(variable);
  const dimOthers = map.gangs.some((gang) => gang.id === highlighted);
  map.nodes.forEach((node, index) => {
    drawNode(node, index % grid.columns * grid.pitchX, Math.floor(index / grid.columns) * grid.pitchY + grid.cell.caption, colour, dimOthers);
  });
}

/**
 * @param {NodeUse} node
 * @param {number} x
 * @param {number} y
 * @param {(variable: string) => string} colour
 * @param {boolean} dimOthers
 */
function drawNode(node, x, y, colour, dimOthers) {
  const { height, caption, gap } = grid.cell, width = grid.pitchX - gap;
  pen.fillStyle = colour("--well");
  pen.fillRect(x, y, width, height);
  let left = x;
  for (const tenant of node.tenants ?? []) {
    const gang = map.gangs[tenant.gang], part = Math.min(width * tenant.amount / node.allocatable, x + width - left);
    pen.globalAlpha = dimOthers && gang?.id !== highlighted ? 0.2 : 1;
    pen.fillStyle = pen.strokeStyle = colour(queueColour(gang?.queue ?? ""));
    if (tenant.held) pen.strokeRect(left + 0.75, y + 0.75, part - 1.5, height - 1.5);
    else pen.fillRect(left, y, part, height);
    left += part;
  }
  pen.globalAlpha = 1;
  if (node.allocatable <= mostSlots && width / node.allocatable >= 5) {
    for (let slot = 1; slot < node.allocatable; slot++) pen.clearRect(Math.round(x + width * slot / node.allocatable), y, 1, height);
  }
  if (node.suspect) {
    pen.fillStyle = colour(node.suspect.avoided ? "--alarm" : "--waiting");
    pen.beginPath();
    for (const [across, down] of [[0, 0], [-height, 0], [0, height]]) pen.lineTo(x + width + across, y + down);
    pen.fill();
  }
  pen.fillStyle = colour(node.cordoned || node.suspect?.avoided ? "--alarm" : "--faint");
  if (node.cordoned) pen.fillRect(x, y + height / 2 - 1, width, 2);
  if (caption > 0) pen.fillText(endOf(visible(node.name), width), x, y - 4);
}

/**
 * Keeps the end of a name that is too wide, since that is where nodes differ.
 * @param {string} name
 * @param {number} width
 */
function endOf(name, width) {
  let text = name;
  for (let cut = 1; cut < name.length && pen.measureText(text).width > width; cut++) text = `…${name.slice(cut)}`;
  return text;
}

/** @param {MouseEvent} event */
function under({ offsetX, offsetY }) {
  const column = Math.floor(offsetX / grid.pitchX);
  const node = column < grid.columns ? map.nodes[Math.floor(offsetY / grid.pitchY) * grid.columns + column] : undefined;
  let rest = offsetX % grid.pitchX / (grid.pitchX - grid.cell.gap) * (node?.allocatable ?? 0);
  const tenant = node?.tenants?.find((tenant) => (rest -= tenant.amount) < 0);
  return { node, gang: tenant && map.gangs[tenant.gang] };
}

canvas.onclick = (event) => {
  const { gang } = under(event);
  if (gang) toggle("gang")(gang.id);
};
canvas.onmouseleave = () => tooltip.hidden = true;
canvas.onmousemove = (event) => {
  const { node, gang } = under(event);
  canvas.style.cursor = gang ? "pointer" : "";
  tooltip.hidden = !node;
  if (!node) return;
  const size = `${amount(node.allocatable, map.resource)} ${unitOf(map.resource).name}${node.cordoned ? ", cordoned" : ""}`;
  fill(tooltip, make("p", make("b", node.name), `: ${size}`), node.suspect && make("p", `It ${suspicionInWords(node.suspect)}`), ...(node.tenants ?? []).map((tenant) => {
    const label = map.gangs[tenant.gang];
    return make("p", swatch(queueColour(label?.queue ?? "")), `${amount(tenant.amount, map.resource)} ${tenant.held ? "held for" : "used by"} ${label?.job ?? "other pods"}`);
  }));
  styled(tooltip, { left: `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 8)}px`, top: `${event.clientY - tooltip.offsetHeight - 10}px` });
};
