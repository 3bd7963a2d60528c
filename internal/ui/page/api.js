// What the server answers. The Go types of the same names say what each field means.
// Times are milliseconds since 1970.

/** @typedef {"waiting"|"admitted"|"bound"|"ready"|"released"|"finished"} Milestone */
/** @typedef {{id: string, namespace: string, name: string, job: string, queue: string}} Label */
/** @typedef {{at: number, milestone: Milestone}} Segment */
/** @typedef {Label & {pods: number, amount: number, milestone: Milestone, cause?: string, since: number, segments?: Segment[]}} Gang */
/** @typedef {{total: number, milestones: Partial<Record<Milestone, number>>, offset: number, gangs?: Gang[]}} GangList */
/** @typedef {{name: string, depth: number, open: boolean, used: number, share: number, capability?: number, waiting: number}} Queue */
/** @typedef {{use: number, waiting: number}} Activity */
/**
 * @typedef {object} Overview
 * @property {string[]} [resources]
 * @property {number} allocatable
 * @property {number} used
 * @property {number} running
 * @property {number} waiting
 * @property {number} longestWait
 * @property {Queue[]} [queues]
 * @property {Activity[]} activity
 */
/**
 * @typedef {object} View
 * @property {boolean} live
 * @property {string} notice
 * @property {number} sequence
 * @property {string} resource
 * @property {number} start
 * @property {number} end
 * @property {number} at
 * @property {number} from
 * @property {number} to
 * @property {Overview} overview
 * @property {GangList} list
 */
/** @typedef {{gang: number, amount: number, held?: boolean}} Tenant */
/** @typedef {{name: string, avoided?: boolean, why: string, until?: number}} Suspect */
/** @typedef {{name: string, allocatable: number, cordoned?: boolean, suspect?: Suspect, tenants?: Tenant[]}} NodeUse */
/** @typedef {{resource: string, nodes?: NodeUse[], gangs?: Label[], suspects?: Suspect[], suspectCount?: number}} NodeMap */
/** @typedef {{at: number, milestone: string, detail: string}} Note */
/** @typedef {Gang & {notes?: Note[]}} Story */
/** @typedef {{label: string, text: string}} Row */
/** @typedef {{text: string, commands?: string[]}} Advice */
/** @typedef {{headline: string, message: string, numbers?: Row[], sharesTitle?: string, shares?: Row[], inTheWay?: Row[], advice?: Advice[]}} Outline */
/** @typedef {Record<string, string|number>} Query */

/**
 * A Feed keeps one answer up to date. It has one request in flight, and then asks
 * only the latest question, so a dragged slider cannot make requests pile up.
 * @template Answer
 */
export class Feed {
  /** @type {string|undefined} */
  #next;
  #last = "";
  #busy = false;
  #restUntil = 0;

  /**
   * @param {string} path
   * @param {(answer: Answer) => void} show
   * @param {(message: string) => void} fail
   */
  constructor(path, show, fail) {
    this.path = path;
    this.show = show;
    this.fail = fail;
  }

  /**
   * Asks a new question at once. The same one is asked again only if its answer may have
   * changed, and seldom enough that a costly one leaves the server and the page mostly idle.
   * @param {Query} query
   * @param {boolean} outdated
   * @returns {boolean} whether an answer is to come
   */
  ask(query, outdated) {
    const question = JSON.stringify(query);
    if (question === this.#last && (!outdated || this.#busy || performance.now() < this.#restUntil)) return false;
    this.#next = this.#last = question;
    if (!this.#busy) void this.#work();
    return true;
  }

  /** Makes the next question a new one. */
  forget() {
    this.#last = "";
  }

  /** Whether the answer in hand is to the latest question. */
  get current() {
    return this.#next === undefined;
  }

  async #work() {
    this.#busy = true;
    while (this.#next !== undefined) {
      const began = performance.now();
      await this.#fetch(this.#next).catch(reportError);
      this.#restUntil = began + 4 * (performance.now() - began);
    }
    this.#busy = false;
  }

  /** @param {string} query */
  async #fetch(query) {
    this.#next = undefined;
    const response = await fetch(`api/${this.path}?${new URLSearchParams({ query })}`).catch(() => undefined);
    if (response?.ok) return this.show(await response.json());
    if (response) return this.fail((await response.text()).trim());
    this.forget();
    this.fail("muster ui does not answer. This is the last that it showed.");
  }
}
