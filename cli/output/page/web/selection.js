// What the reader is looking at. It lives in the address's fragment and nowhere else, so a link
// shows the same view, and Back undoes a step.
import {h} from "./dom.js";

const NOTHING = {
  view: "",
  // These narrow every view: conditions as --where takes them, and a span of the run.
  where: /** @type {string[]} */ ([]),
  span: /** @type {number[]} */ ([]),
  // The table.
  rows: "",
  by: /** @type {string[]} */ ([]),
  per: false,
  sort: "",
  top: 0,
  // The flame graph. Under the frame that `zoom` leads to, it may start `from` the nth widest.
  width: "",
  side: "",
  inverted: false,
  search: "",
  zoom: /** @type {string[]} */ ([]),
  from: 0,
  focus: "",
  // The timeline: durations to pick out, one call from 1, and the part that is in sight.
  bar: /** @type {number[]} */ ([]),
  event: 0,
  sight: /** @type {number[]} */ ([]),
};
const SPANS = ["span", "bar", "sight"];

/** @typedef {typeof NOTHING} Selection */
/** @typedef {Partial<Selection>} Change */

let redraw = () => {};

/**
 * @param {URLSearchParams} words
 * @param {string} name
 * @param {unknown} nothing
 */
function readPart(words, name, nothing) {
  const texts = words.getAll(name);
  if (SPANS.includes(name)) {
    const ends = (texts[0] || "").split("_").map(Number);
    return ends.length === 2 && ends[0] < ends[1] && ends.every(Number.isFinite) ? ends : [];
  }
  if (Array.isArray(nothing)) return texts;
  if (typeof nothing === "number") return Math.max(0, Math.floor(Number(texts[0]))) || 0;
  return typeof nothing === "boolean" ? texts.length > 0 : texts[0] || "";
}

let parsed = {fragment: "", selection: NOTHING};

/** @returns {Selection} */
export function current() {
  const fragment = location.hash;
  if (fragment !== parsed.fragment) {
    const words = new URLSearchParams(fragment.slice(1));
    const parts = Object.entries(NOTHING).map(([name, no]) => [name, readPart(words, name, no)]);
    parsed = {fragment, selection: Object.fromEntries(parts)};
  }
  return parsed.selection;
}

/** @param {Change} selection */
function fragmentOf(selection) {
  const words = new URLSearchParams();
  for (const [name, value] of Object.entries(selection)) {
    if (!Array.isArray(value)) {
      if (value) words.set(name, value === true ? "1" : String(value));
    } else if (!SPANS.includes(name)) {
      for (const item of value) words.append(name, String(item));
    } else if (value.length) {
      words.set(name, value.map(end => Math.round(Number(end))).join("_"));
    }
  }
  return `#${words}`;
}

/**
 * Takes a step that Back undoes.
 * @param {Change} change
 */
export function go(change) {
  const next = fragmentOf({...current(), ...change});
  if (next !== fragmentOf(current())) history.pushState(null, "", next);
  redraw();
}

/**
 * Notes what a view has already drawn, such as a letter typed.
 * @param {Change} change
 */
export function amend(change) {
  history.replaceState(null, "", fragmentOf({...current(), ...change}));
}

/**
 * @param {Change} change
 * @param {import("./dom.js").Traits} traits
 * @param {import("./dom.js").Child[]} children
 */
export function link(change, traits, ...children) {
  /** @param {MouseEvent} event */
  const onclick = event => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(change);
  };
  return h("a", {href: fragmentOf({...current(), ...change}), onclick, ...traits}, ...children);
}

/**
 * A change that forgets all else.
 * @param {Change} change
 */
export function only(change) {
  return {...NOTHING, ...change};
}

/**
 * A change of the conditions. What was picked out under the old ones is let go.
 * @param {string[]} where
 * @returns {Change}
 */
export function narrowedTo(where) {
  return {where: [...new Set(where)], top: 0, zoom: [], from: 0, event: 0};
}

/** @param {() => void} draw called now, and after every step */
export function follow(draw) {
  redraw = draw;
  addEventListener("hashchange", draw);
  draw();
}
