// The flame graph of the selection, and one function's callers, callees and lines.
import {checkbox, gaugeCell, h, legend, menu, notice} from "./dom.js";
import {Cursor, keyOf, tablesFor} from "./facts.js";
import {exactly} from "./filter.js";
import {flameGraph} from "./flame_graph.js";
import {addTo, inverted, newRoot, relatives} from "./flame_tree.js";
import {amounts, highest, indexes} from "./numbers.js";
import {go, link, narrowedTo} from "./selection.js";
import {amount, count, share} from "./units.js";

/** @typedef {import("./flame_tree.js").Frame} Frame */
/** @typedef {import("./selection.js").Selection} Selection */
/** @typedef {{facts: FactsData, widths: Float64Array}} Source */

/** By a frame's `sort`. */
const LOOKS = ["code", "call", "wait"];
const MOST_RELATIVES = 10;

/**
 * @param {Frame} root
 * @param {Source} source
 * @param {Selection} selection
 */
function grow(root, {facts, widths}, selection) {
  const {names} = facts.frames, cursor = new Cursor(facts, selection);
  const [leaves, parents, nameOf, sorts] = [facts.frames.facts, facts.frames.parent,
    facts.frames.name, facts.frames.sort].map(indexes);
  const group = /** @type {KeyData} */ (keyOf(facts, "group")), groups = indexes(group.facts);
  /** @type {Map<number, Frame>} By group and place. */
  const known = new Map();
  /** @type {(thread: number, place: number) => Frame} */
  const frameAt = (thread, place) => {
    const id = place * group.values.length + thread, at = place - 1;
    const found = known.get(id);
    if (found) return found;
    const frame = place ? frameAt(thread, parents[at]).child(names[nameOf[at]],
      facts.kind ? LOOKS[sorts[at]] : "other") :
      root.child(group.values[thread] || "(no thread)", "thread");
    known.set(id, frame);
    return frame;
  };
  for (let fact = 0; fact < facts.count; fact++)
    if (widths[fact] && cursor.reaches(fact)) frameAt(groups[fact], leaves[fact]).add(widths[fact]);
}

/** @type {{question: string, root: Frame, inverse?: Frame} | undefined} */
let last;

/**
 * Zooming and searching ask for the same tree again and again.
 * @param {Source[]} sources
 * @param {string} width
 * @param {Selection} selection
 */
function treesFor(sources, width, selection) {
  const question = JSON.stringify([width, selection.where, selection.span]);
  if (!last || last.question !== question) {
    last = {question, root: newRoot()};
    for (const source of sources) grow(last.root, source, selection);
  }
  if (selection.inverted && !last.inverse) last.inverse = inverted(last.root);
  return last;
}

/**
 * The source lines in a function, or for a traced function those that call it.
 * @param {Source[]} sources
 * @param {Selection} selection
 */
function linesOf(sources, selection) {
  const lines = new Map();
  for (const {facts, widths} of sources) {
    const keys = ["name", "site", "source"].flatMap(name => keyOf(facts, name) || []);
    if (keys.length < 3) continue;
    const [name, site, source] = keys;
    const selected = new Cursor(facts, selection), cursor = new Cursor(facts, selection, keys);
    const {values} = cursor, sums = new Float64Array(source.values.length);
    const isHere = () => values[2] &&
      (name.values[values[0]] === selection.focus || site.values[values[1]] === selection.focus);
    for (let fact = 0; fact < facts.count; fact++) {
      if (!widths[fact] || !selected.reaches(fact)) continue;
      cursor.start(fact);
      while (!isHere() && cursor.stepOut());
      if (isHere()) sums[values[2]] += widths[fact];
    }
    sums.forEach((sum, line) => sum && addTo(lines, source.values[line] || "", sum));
  }
  return lines;
}

/**
 * @param {string} title
 * @param {Map<string, number>} sums
 * @param {number} whole
 * @param {Unit} unit
 * @param {(name: string) => import("./selection.js").Change} leadsTo
 */
function ranking(title, sums, whole, unit, leadsTo) {
  const names = [...sums.keys()], totals = [...sums.values()];
  const rows = highest([...totals.keys()], totals, MOST_RELATIVES).map(i => h("tr", {},
    gaugeCell(amount(totals[i], unit), totals[i] / whole),
    h("td", {}, link(leadsTo(names[i]), {}, names[i]))));
  return rows.length > 0 && h("div", {id: title.toLowerCase()}, h("h3", {}, title),
    h("table", {}, h("tbody", {}, rows)),
    names.length > rows.length &&
      h("p", {class: "faint"}, `and ${count(names.length - rows.length)} more`));
}

/**
 * @param {Frame} root
 * @param {Source[]} sources
 * @param {Selection} selection
 * @param {Unit} unit
 */
function focusPanel(root, sources, selection, unit) {
  const {focus, where} = selection, {total, self, callers, callees} = relatives(root, focus);
  if (!total) return notice(`${focus} has no part in this graph.`);
  const key = ["name", "site"].find(name => sources.some(({facts}) =>
    (keyOf(facts, name) || {values: [""]}).values.includes(focus)));
  /** @param {string} name */
  const turnTo = name => ({focus: name});
  /** @param {string} line */
  const narrowTo = line => narrowedTo([...where, exactly("source", line)]);
  return h("section", {id: "focus"},
    h("h2", {}, focus, h("span", {class: "faint"},
      ` ${amount(total, unit)}, ${share(total, root.total)} of all; ${amount(self, unit)} itself`)),
    key && h("p", {},
      link(narrowedTo([...where, exactly(key, focus)]), {}, "Narrow every view to this function")),
    h("div", {class: "columns"},
      ranking("Callers", callers, total, unit, turnTo),
      ranking("Callees", callees, total, unit, turnTo),
      ranking("Lines", linesOf(sources, selection), total, unit, narrowTo)));
}

/**
 * @param {ProfileData} data
 * @param {Selection} selection
 */
export function flameView(data, selection) {
  const tables = tablesFor(data, selection);
  const measures = new Map(tables.flatMap(facts => facts.measures).map(one => [one.name, one]));
  const ofKind = data.kind !== "calls" && tables.find(facts => facts.kind === data.kind);
  const measure = measures.get(selection.width) ||
    (ofKind && ofKind.measures.find(({name}) => name !== "wall")) || [...measures.values()][0];
  if (!measure) return [notice("Nothing was recorded.")];
  const sources = tables.flatMap(facts => facts.measures.filter(({name}) => name === measure.name)
    .map(found => ({facts, widths: amounts(found.facts)})));
  const {root, inverse} = treesFor(sources, measure.name, selection);
  const controls = [
    menu("width", "Width", [...measures.values()].map(({name, title}) => [name, title]),
      measure.name, width => go({width})),
    checkbox("inverted", "Inverted", selection.inverted,
      isOn => go({inverted: isOn, zoom: [], from: 0})),
  ];
  return [
    ...flameGraph(selection.inverted && inverse || root, selection, {unit: measure.unit}, controls),
    legend([["code", "code"], ["call", "traced call"], ["wait", "idle wait"],
      ["other", "thread, or time outside these"]]),
    selection.span.length > 0 && h("p", {class: "faint"},
      "The heap, waiting for a CPU and untraced sleep have no history, so a span lacks them."),
    selection.focus ? focusPanel(root, sources, selection, measure.unit) :
      h("p", {class: "faint"},
        "Choose a frame to zoom in, and see its callers, callees and lines."),
  ];
}
