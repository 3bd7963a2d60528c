// The chosen gang: why it is where it is, and how it got there.

import { Feed } from "./api.js";
import { choice, choose } from "./choice.js";
import { coloured } from "./colours.js";
import { buttonsFor, byId, fill, make } from "./dom.js";
import { amount, count, dayAndTime, stateInWords, time, unitOf } from "./words.js";

/** @typedef {import("./api.js").Outline} Outline */

const panel = byId("detail"), explanation = byId("explanation");
let shown = { gang: "", at: 0, chosenAt: 0, resource: "", explanation: "" };

/** @type {Feed<import("./api.js").Story>} */
const stories = new Feed("story", showStory, (message) => showExplanation({ headline: "No history", message }));
/** @type {Feed<Outline>} */
const explanations = new Feed("explanation", showExplanation, (message) => showExplanation({ headline: "No explanation", message }));

byId("close").onclick = () => choose({ gang: "" });
addEventListener("keydown", (event) => event.key === "Escape" && choose({ gang: "" }));

/** The sequence of the log when the explanation was last asked for. */
let explained = 0;

/** @param {import("./api.js").View} view */
export function showDetail({ at, resource, sequence }) {
  const { gang } = choice;
  if (gang !== shown.gang) {
    for (const part of ["detail-name", "detail-facts", "story"]) fill(byId(part));
    fill(explanation);
    shown.explanation = "";
    stories.forget();
    explanations.forget();
  }
  if (choice.at !== shown.chosenAt) explanation.classList.add("stale");
  shown = { ...shown, gang, at, chosenAt: choice.at, resource };
  panel.hidden = gang === "";
  if (panel.hidden) return;
  stories.ask({ gang, at: choice.at, resource }, true);
  if (explanations.ask({ gang, at: choice.at }, choice.at === 0 && sequence !== explained)) explained = sequence;
}

/** @param {import("./api.js").Story} story */
function showStory({ id, job, namespace, queue, pods, amount: asked, milestone, cause, notes = [] }) {
  if (id !== shown.gang) return;
  coloured(panel, `--${milestone}`);
  fill(byId("detail-name"), job);
  // In a large cluster the trials take a moment, and the story knows the cause already.
  if (shown.explanation === "") {
    fill(explanation, make("p.verdict", make("b", stateInWords(milestone, cause)), make("span.faint", "Working out the details…")));
  }
  const size = `${count(pods, "pod")}, ${amount(asked, shown.resource)} ${unitOf(shown.resource).name}`;
  fill(byId("detail-facts"), [`namespace ${namespace}`, queue && `queue ${queue}`, size].filter(Boolean).join(" · "));
  buttonsFor(byId("story"), notes.map((note, index) => `${note.at} ${index}`), (key) => choose({ at: parseInt(key) })).forEach((button, index) => {
    const note = notes[index];
    button.title = `Go to ${dayAndTime(note.at)}`;
    button.classList.toggle("later", note.at > shown.at);
    if (!button.hasChildNodes()) fill(button, make("time.faint", time(note.at)), make("span", make("b", note.milestone), note.detail));
  });
}

/** @param {Outline} answer */
function showExplanation(answer) {
  if (!explanations.current) return;
  explanation.classList.remove("stale");
  // Drawing the same again would undo a selection of its text.
  if (shown.explanation === JSON.stringify(answer)) return;
  shown.explanation = JSON.stringify(answer);
  const { headline, message, advice = [], inTheWay = [], numbers = [], shares = [], sharesTitle = "" } = answer;
  fill(explanation, make("p.verdict", make("b", headline), message),
    ...section("Any one of these lets it through", "ul", advice.map(({ text, commands = [] }) => make("li", text, commands.length > 0 && make("pre", ...commands.map((line) => make("code", line)))))),
    ...section("Numbers", "dl.numbers", numbers.flatMap(row)),
    ...section(sharesTitle, "dl.numbers", shares.flatMap(row)),
    ...section("In the way", "dl.blockers", inTheWay.flatMap(row)));
}

/** @param {import("./api.js").Row} entry */
const row = ({ label, text }) => [make("dt", label), make("dd", text)];

/**
 * @param {string} title
 * @param {string} list
 * @param {HTMLElement[]} entries
 */
const section = (title, list, entries) => (entries.length === 0 ? [] : [make("h3", title), make(list, ...entries)]);
