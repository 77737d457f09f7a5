// Two runs compared: what got slower and faster, and where in the call tree.
import {h, legend, menu, notice, numberCell, table} from "./dom.js";
import {flameGraph} from "./flame_graph.js";
import {newRoot} from "./flame_tree.js";
import {amounts, indexes} from "./numbers.js";
import {go, link} from "./selection.js";
import {sentenceList} from "./summary_view.js";
import {amount, count} from "./units.js";

/** @typedef {import("./flame_tree.js").Frame} Frame */
/** @typedef {import("./selection.js").Selection} Selection */

const PAGE_ROWS = 30;

/** A frame is marked if at least this share of it changed by more than noise. */
const LEAST_CHANGE = 0.02;

/**
 * Which way a row went: as its first time that changed, or else as its first count that did.
 * @param {DiffData} diff
 * @param {DiffRow} row
 */
function headingFor(diff, row) {
  const time = row.cells.find((cell, i) => cell.direction && diff.columns[i].unit === "ns");
  return time ? (time.direction > 0 ? "Slower" : "Faster") : "Other changes";
}

/**
 * @param {DiffData} diff
 * @param {DiffRow[]} rows
 * @param {string} id
 */
function changeTable(diff, rows, id) {
  const {width} = diff;
  const used = [...diff.columns.keys()].filter(i => rows.some(row => row.cells[i].values));
  /** @param {DiffRow["cells"][0]} change */
  const cell = ({values, growth, direction}) => h("td", {class: "number"},
    values.replace("->", "→"), direction !== 0 &&
      h("div", {class: direction > 0 ? "grew" : "shrank"},
        `${direction > 0 ? "▲" : "▼"} ${growth}`));
  return h("div", {class: "scroller"}, h("table", {id, class: "changes"},
    h("thead", {}, h("tr", {}, h("th", {}, "function"),
      used.map(i => h("th", {class: "number"}, diff.columns[i].title)))),
    h("tbody", {}, rows.map(row => h("tr", {},
      h("td", {}, link({view: "flame", search: row.name, width, zoom: [], from: 0}, {}, row.name),
        h("span", {class: "faint"}, row.keys)),
      used.map(i => cell(row.cells[i])))))));
}

/**
 * @param {DiffData} diff
 * @param {Selection} selection
 */
export function changesView(diff, selection) {
  const top = selection.top || PAGE_ROWS, shown = diff.rows.slice(0, top);
  const sections = ["Slower", "Faster", "Other changes"].flatMap(title => {
    const rows = shown.filter(row => headingFor(diff, row) === title);
    const id = title.split(" ")[0].toLowerCase();
    return rows.length ? [h("h2", {}, title), changeTable(diff, rows, id)] : [];
  });
  return [
    h("h2", {id: "verdict"}, diff.verdict.replace(/^./, letter => letter.toUpperCase())),
    h("ul", {class: "findings", id: "notes"}, diff.notes.map(note => h("li", {}, note))),
    diff.run.length > 0 && table(["the run", "old", "new"], ["change"], diff.run.map(figure =>
      h("tr", {}, [figure.name, figure.old, figure.new].map(numberCell),
        h("td", {}, figure.growth))), {id: "run", class: "changes"}),
    ...sections,
    diff.changed > shown.length && h("div", {class: "controls"},
      `${count(diff.changed - shown.length)} more changed.`, diff.rows.length > top ?
        h("button", {id: "more", onclick: () => go({top: 2 * top})}, "Show more") :
        " They are left out of this page."),
    diff.unchanged && h("p", {class: "faint"}, `${diff.unchanged}.`),
    sentenceList("Gaps in the old run", "old-gaps", diff.old.gaps),
    sentenceList("Gaps in the new run", "new-gaps", diff.new.gaps),
  ];
}

/**
 * @param {DiffGraph} graph
 * @param {DiffGraph["measures"][0]} measure
 * @param {boolean} isOld whether the widths are the old run's
 */
function treeOf({frames, totalChanged}, measure, isOld) {
  const [before, after, changed] = [measure.old, measure.new, measure.changed].map(amounts);
  const [widths, others] = isOld ? [before, after] : [after, before];
  const places = [newRoot()], names = indexes(frames.name), leaves = indexes(frames.leaves);
  indexes(frames.parent).forEach((parent, i) =>
    places.push(places[parent].child(frames.names[names[i]], "code")));
  leaves.forEach((leaf, i) =>
    places[leaf].add(widths[i], others[i], changed[i] && after[i] - before[i]));
  // Many small changes can each be within noise, while their sum is not.
  indexes(totalChanged).forEach((hasChanged, i) => {
    const frame = places[leaves[i]];
    if (hasChanged) frame.moved = (frame.total - frame.other) * (isOld ? -1 : 1);
  });
  return places[0];
}

/**
 * @param {Unit} unit
 * @param {boolean} isOld
 * @returns {import("./flame_graph.js").Manner}
 */
function mannerOf(unit, isOld) {
  /** @param {Frame} frame */
  const way = ({moved, total, other}) =>
    Math.abs(moved) >= LEAST_CHANGE * Math.max(total, other) ? Math.sign(moved) : 0;
  /** @param {Frame} frame */
  const detail = frame => {
    const [before, after] = isOld ? [frame.total, frame.other] : [frame.other, frame.total];
    const growth = !before ? "new" : !after ? "gone" :
      `${after < before ? "" : "+"}${Math.round(100 * (after - before) / before)}%`;
    return `; ${amount(before, unit)} → ${amount(after, unit)} (${growth}` +
      `${frame.moved || before === after ? "" : ", within noise"})`;
  };
  return {unit, detail, look: frame => ["less", "same", "more"][way(frame) + 1],
    caption: frame => ["▼ ", "", "▲ "][way(frame) + 1] + frame.name};
}

/**
 * @param {DiffData} diff
 * @param {Selection} selection
 */
export function diffFlameView(diff, selection) {
  const measures = diff.graphs.flatMap(graph => graph.measures.map(one => ({...one, graph})))
    .filter(one => [one.old, one.new].some(l => amounts(l).some(Boolean)));
  const measure = measures.find(({name}) => name === selection.width) || measures[0];
  if (!measure) return [notice("Nothing was recorded.")];
  const isOld = selection.side === "old";
  const controls = [
    menu("width", "Width", measures.map(({name, title}) => [name, title]), measure.name,
      width => go({width})),
    menu("side", "of the", [["", "new run"], ["old", "old run"]], selection.side,
      side => go({side})),
  ];
  return [
    ...flameGraph(treeOf(measure.graph, measure, isOld), selection, mannerOf(measure.unit, isOld),
      controls),
    legend([["more", "▲ more in the new run"], ["less", "▼ less"], ["same", "within noise"]]),
    h("p", {class: "faint"}, "What is gone from the new run shows with the old run's widths."),
  ];
}
