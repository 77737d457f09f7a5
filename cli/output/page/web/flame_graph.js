// Draws a tree as a flame graph, with its root on top. Each frame is a button.
import {byId, h, setChildren} from "./dom.js";
import {totalOf} from "./flame_tree.js";
import {highest} from "./numbers.js";
import {amend, go} from "./selection.js";
import {amount, count, share} from "./units.js";

/** @typedef {import("./flame_tree.js").Frame} Frame */
/** @typedef {import("./selection.js").Selection} Selection */

/**
 * A frame, or those of its children from the `skip`th widest on.
 * @typedef {object} Box
 * @property {Frame} frame
 * @property {number} depth
 * @property {number} start
 * @property {number} total
 * @property {{count: number, skip: number}} [smaller]
 */

/**
 * @typedef {object} Manner
 * @property {Unit} unit
 * @property {(frame: Frame) => string} [look]
 * @property {(frame: Frame) => string} [caption]
 * @property {(frame: Frame) => string} [detail] what the readout adds
 */

const NARROWEST_PIXELS = 5, MOST_BOXES = 900;

/**
 * The boxes for a frame's children.
 * @param {Box} box
 * @param {number} least total that gets a box
 * @returns {Box[]}
 */
function childBoxes({frame, depth, start, smaller: opened}, least) {
  const skip = opened ? opened.skip : 0;
  const children = frame.children ? [...frame.children.values()].filter(({total}) => total) : [];
  const totals = children.map(child => child.total);
  // However narrow they are, some of an opened box's frames are shown, so that zooming gets on.
  const wide = Math.max(totals.filter(total => total >= least).length, opened ? skip + 20 : 0);
  const leaders = wide ? highest([...totals.keys()], totals, wide) : [];
  const rest = totals.reduce((sum, total) => sum + total, 0) -
    leaders.reduce((sum, i) => sum + totals[i], 0);
  /** @type {Box[]} */
  const boxes = leaders.slice(skip).map(i => {
    start += totals[i];
    return {frame: children[i], depth: depth + 1, start: start - totals[i], total: totals[i]};
  });
  const smaller = {count: children.length - leaders.length, skip: leaders.length};
  if (rest >= least / 2 && smaller.count)
    boxes.push({frame, depth: depth + 1, start, total: rest, smaller});
  return boxes;
}

/**
 * The total of a frame's children, without the `skip` widest.
 * @param {Frame} frame
 * @param {number} skip
 */
function totalAfter(frame, skip) {
  const totals = new Float64Array([...frame.children || []].map(([, child]) => child.total));
  return totals.sort().reverse().subarray(skip).reduce((sum, total) => sum + total, 0);
}

/**
 * @param {Frame} root
 * @param {Selection} selection
 */
function layOut(root, selection) {
  const line = [root];
  for (const label of selection.zoom) {
    const {children} = line[line.length - 1], child = children && children.get(label);
    if (!child || !child.total) break;
    line.push(child);
  }
  const top = line[line.length - 1];
  const rest = selection.from && line.length > selection.zoom.length ?
    totalAfter(top, selection.from - 1) : 0;
  const whole = rest || top.total, skip = selection.from - 1;
  /** @type {Box[]} */
  const trunk = line.map((frame, depth) => ({frame, depth, start: 0, total: whole}));
  if (rest) {
    const smaller = {count: (top.children || new Map()).size - skip, skip};
    trunk.push({frame: top, depth: line.length, start: 0, total: whole, smaller});
  }
  for (let least = whole * NARROWEST_PIXELS / byId("view").clientWidth; ; least *= 1.6) {
    const boxes = childBoxes(trunk[trunk.length - 1], least);
    for (let i = 0; i < boxes.length && boxes.length <= MOST_BOXES; i++)
      if (!boxes[i].smaller) boxes.push(...childBoxes(boxes[i], least));
    if (boxes.length <= MOST_BOXES || least > whole / 2)
      return {whole, boxes: [...trunk, ...boxes]};
  }
}

/**
 * @param {Box} box
 * @param {Frame} root
 * @param {Manner} manner
 */
function describe({frame, total, smaller}, root, {unit, detail}) {
  const shown = smaller ? total : frame.total;
  const self =
    !smaller && frame.self && frame.children ? `, ${amount(frame.self, unit)} itself` : "";
  return {name: smaller ? `${count(smaller.count)} smaller` : frame.label,
    figures: `${amount(shown, unit)}, ${share(shown, root.total)} of all${self}` +
      (detail && !smaller ? detail(frame) : "")};
}

/**
 * The box that an arrow key leads to.
 * @param {Box[]} boxes
 * @param {Box} from
 * @param {string} key
 */
function neighbour(boxes, from, key) {
  const row = (/** @type {number} */ step) => boxes.filter(box => box.depth === from.depth + step);
  if (key === "ArrowUp") return row(-1).filter(box => box.start <= from.start).pop();
  if (key === "ArrowLeft") return row(0).filter(box => box.start < from.start).pop();
  if (key === "ArrowRight") return row(0).find(box => box.start > from.start);
  return row(1).find(box => box.start >= from.start && box.start < from.start + from.total);
}

/**
 * The search field. Typing marks the frames that match, and gives their total.
 * @param {Frame} root
 * @param {Map<Box, HTMLElement>} buttons
 * @param {HTMLElement} graph
 * @param {string} value
 * @param {Unit} unit
 */
function searchField(root, buttons, graph, value, unit) {
  const outcome = h("span", {id: "found", role: "status"});
  /** @param {string} text */
  const mark = text => {
    const sought = text.trim().toLowerCase();
    /** @param {Frame} frame */
    const matches = frame =>
      !!sought && frame.look !== "thread" && frame.name.toLowerCase().includes(sought);
    const total = sought ? totalOf(root, matches) : 0;
    outcome.textContent = sought && `${amount(total, unit)}, ${share(total, root.total)} of all`;
    graph.classList.toggle("searching", !!sought);
    for (const [box, button] of buttons)
      button.classList.toggle("found", !box.smaller && matches(box.frame));
  };
  mark(value);
  /** @param {{target: HTMLInputElement}} event */
  const oninput = ({target}) => {
    amend({search: target.value});
    mark(target.value);
  };
  return [h("input", {id: "search", type: "search", value, oninput, autocapitalize: "off",
    placeholder: "Search frames", "aria-label": "Search frames"}), outcome];
}

/**
 * @param {Box} box
 * @param {number} whole the total that fills the width
 * @param {Manner} manner
 */
function boxButton({frame, depth, start, total, smaller}, whole, {look, caption}) {
  const button = document.createElement("button");
  button.className = smaller ? "smaller" : look ? look(frame) : frame.look;
  button.textContent =
    smaller ? `${count(smaller.count)} smaller` : caption ? caption(frame) : frame.label;
  button.tabIndex = -1;
  button.style.cssText = `left: ${100 * start / whole}%; width: ${100 * total / whole}%; ` +
    `top: calc(${depth} * var(--row))`;
  button.onclick = () => go({zoom: frame.path(), from: smaller ? smaller.skip + 1 : 0,
    focus: frame.look === "thread" ? "" : frame.name});
  return button;
}

/**
 * @param {Frame} root
 * @param {Selection} selection
 * @param {Manner} manner
 * @param {import("./dom.js").Child[]} controls to stand before the search field
 */
export function flameGraph(root, selection, manner, controls) {
  const {whole, boxes} = layOut(root, selection);
  const readout = h("p", {id: "readout", "aria-live": "polite"});
  const buttons = new Map(boxes.map(box => [box, boxButton(box, whole, manner)]));
  /** @param {Box} box */
  const tell = box => {
    const {name, figures} = describe(box, root, manner);
    setChildren(readout, h("span", {}, figures), h("br"), h("b", {}, name));
  };
  for (const [box, button] of buttons) {
    button.onpointerenter = button.onfocus = () => tell(box);
    button.onkeydown = event => {
      if (event.key === "Escape") go({zoom: [], from: 0});
      if (!event.key.startsWith("Arrow") || event.altKey) return;
      event.preventDefault();
      (buttons.get(neighbour(boxes, box, event.key) || box) || button).focus();
    };
  }
  const trunk = boxes.filter(box => box.total === whole && box.depth <= selection.zoom.length +
    (box.smaller ? 1 : 0)).pop() || boxes[0];
  Object.assign(buttons.get(trunk) || {}, {id: "zoomed", tabIndex: 0});
  tell(trunk);
  const rows = Math.max(...boxes.map(box => box.depth)) + 1;
  const graph = h("div", {class: "flame", id: "flame", "data-heir": "zoomed",
    "data-total": root.total,
    style: `height: calc(${rows} * var(--row))`}, [...buttons.values()]);
  return [
    h("div", {class: "controls"}, controls,
      searchField(root, buttons, graph, selection.search, manner.unit)),
    readout,
    root.total ? h("div", {class: "flame-port", id: "flame-port"}, graph) :
      h("p", {class: "notice"}, "Nothing is selected."),
  ];
}
