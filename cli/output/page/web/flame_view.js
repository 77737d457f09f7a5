// The flame graph of the selection, and one function's callers, callees and lines.
import {checkbox, gaugeCell, h, legend, menu, notice} from "./dom.js";
import {Cursor, keyOf, tablesFor} from "./facts.js";
import {exactly} from "./filter.js";
import {flameGraph} from "./flame_graph.js";
import {addTo, inverted, newRoot, relatives, selvesOf} from "./flame_tree.js";
import {amounts, highest, indexes} from "./numbers.js";
import {go, link, narrowedTo} from "./selection.js";
import {amount, count, share} from "./units.js";

/** @typedef {import("./flame_tree.js").Frame} Frame */
/** @typedef {import("./selection.js").Selection} Selection */
/** @typedef {{facts: FactsData, widths: Float64Array}} Source */

const MOST_RELATIVES = 8, MOST_HEAVIEST = 15;

/**
 * Adds the stacks of the selected facts, each under its thread.
 * @param {Frame} root
 * @param {Source} source
 * @param {Selection} selection
 */
function grow(root, {facts, widths}, selection) {
  const {frames} = facts, cursor = new Cursor(facts, selection);
  const [leaves, parents, names, isCall] =
    [frames.leaves, frames.parent, frames.name, frames.isCall].map(indexes);
  const [group, idle] = /** @type {KeyData[]} */ (["group", "idle"].map(key => keyOf(facts, key)));
  const groups = indexes(group.facts), idles = indexes(idle.facts);
  const waiting = idle.values.indexOf("true");
  /** @type {Map<number, Frame>} Those with others under them, by group and place. */
  const known = new Map();
  /** @type {(thread: number, place: number, isIdle: boolean) => Frame} */
  const add = (thread, place, isIdle) => {
    // The brackets tell the thread main from the function.
    if (!place) return root.child(`[${group.values[thread] || "no thread"}]`, "thread");
    const at = place - 1, id = parents[at] * group.values.length + thread;
    let parent = known.get(id);
    if (!parent) known.set(id, parent = add(thread, parents[at], false));
    const look = isIdle ? "wait" : !facts.kind ? "other" : isCall[at] ? "call" : "code";
    return parent.child(frames.names[names[at]], look);
  };
  for (let fact = 0; fact < facts.count; fact++) {
    if (widths[fact] && cursor.reaches(fact))
      add(groups[fact], leaves[fact], idles[fact] === waiting).add(widths[fact]);
  }
}

/** @typedef {{root: Frame, inverse?: Frame, selves?: Map<string, number>}} Trees */

/** @type {Trees & {question: string} | undefined} */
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
function ranking(title, sums, whole, unit, leadsTo = focus => ({focus}), most = MOST_RELATIVES) {
  const names = [...sums.keys()], totals = [...sums.values()];
  const rows = highest([...totals.keys()], totals, most).map(i => h("tr", {},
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
  /** @param {string} line */
  const narrowTo = line => narrowedTo([...where, exactly("source", line)]);
  return h("section", {id: "focus"},
    h("h2", {}, focus),
    h("p", {},
      `${amount(total, unit)}, ${share(total, root.total)} of all; ${amount(self, unit)} itself`),
    key && h("p", {},
      link(narrowedTo([...where, exactly(key, focus)]), {}, "Narrow every view to this"), " · ",
      link({focus: ""}, {}, "Close")),
    h("div", {class: "columns"},
      ranking("Callers", callers, total, unit),
      ranking("Callees", callees, total, unit),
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
  const trees = treesFor(sources, measure.name, selection), {root, inverse} = trees;
  const controls = [
    menu("width", "Width", [...measures.values()].map(({name, title}) => [name, title]),
      measure.name, width => go({width})),
    checkbox("inverted", "Inverted", selection.inverted,
      isOn => go({inverted: isOn, zoom: [], from: 0})),
  ];
  const {unit} = measure;
  const [bar, ...graph] =
    flameGraph(selection.inverted && inverse || root, selection, {unit}, controls);
  const aside = selection.focus ? focusPanel(root, sources, selection, unit) : ranking("Heaviest",
    trees.selves || (trees.selves = selvesOf(root)), root.total, unit, undefined, MOST_HEAVIEST);
  return [bar, h("div", {class: "beside"},
    h("div", {}, graph,
      legend([["code", "code"], ["call", "traced call"], ["wait", "idle wait"],
        ["other", "thread, or time outside these"]]),
      selection.span.length > 0 && h("p", {class: "faint"},
        "The heap, waiting for a CPU and untraced sleep have no history, so a span lacks them.")),
    h("aside", {}, aside))];
}
