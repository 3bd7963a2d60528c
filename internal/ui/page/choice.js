// What the user has chosen to see. It lives in the URL, so a link shows others the same.

const defaults = {
  /** The time of the view; 0 follows the end of the log. */
  at: 0,
  /** The length of the lanes; 0 is all that is remembered. */
  span: 3_600_000,
  resource: "", text: "", queue: "", milestone: "", gang: "",
};

export const choice = { ...defaults };

const changes = new EventTarget();
let urlTimer = 0;

/** @param {Partial<typeof defaults>} change */
export function choose(change) {
  Object.assign(choice, change);
  // Browsers limit how often the URL may change.
  clearTimeout(urlTimer);
  urlTimer = setTimeout(writeURL, 200);
  changes.dispatchEvent(new Event("change"));
}

/**
 * Chooses a value, or none if it is chosen already.
 * @param {"queue"|"milestone"|"gang"} field
 * @returns {(value: string) => void}
 */
export const toggle = (field) => (value) => choose({ [field]: choice[field] === value ? "" : value });

/** @param {() => void} listener */
export const onChoice = (listener) => changes.addEventListener("change", listener);

export function readURL() {
  const given = new URLSearchParams(location.hash.slice(1));
  choose(Object.fromEntries(Object.entries(defaults).map(([field, usual]) => {
    const text = given.get(field) ?? usual;
    return [field, typeof usual === "number" ? Math.max(0, Math.round(Number(text)) || 0) : text];
  })));
}

function writeURL() {
  const usual = new Map(Object.entries(defaults));
  const unusual = Object.entries(choice).filter(([field, value]) => value !== usual.get(field));
  history.replaceState(null, "", `#${new URLSearchParams(unusual.map(([field, value]) => [field, String(value)]))}`);
}
