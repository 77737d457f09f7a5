// Rows by any dimensions, with the command that gives the same.
import {checkbox, gaugeCell, h, menu, notice, numberCell} from "./dom.js";
import {conditionsOf, figureOf, isFigure, keyOf, tablesFor} from "./facts.js";
import {Figures} from "./figures.js";
import {exactly, shellWord, testOf} from "./filter.js";
import {highest, tabulate} from "./numbers.js";
import {Rows} from "./rows.js";
import {go, link, narrowedTo} from "./selection.js";
import {amount, count, counted, moment} from "./units.js";

/** @typedef {import("./selection.js").Selection} Selection */

const PAGE_ROWS = 50, LONGEST_UNWRAPPED = 26, PHONE_PIXELS = 640, KEPT_ANSWERS = 4;

/** These come with a site, and get a column only where the rows differ in them. */
const MINOR_KEYS = ["module", "via"];

/**
 * The rows that the command's table has: those with a subject, and whose figures pass.
 * @param {Figures} figures
 * @param {Selection} selection
 */
function rowsToShow(figures, selection) {
  const {rows} = figures;
  const subjects = rows.keys.flatMap((key, position) => key.isSubject ? [position] : []);
  /** @type {number[]} */
  let shown = [];
  for (let row = 0; row < rows.count; row++) {
    let hasSubject = !subjects.length;
    for (let i = 0; i < subjects.length; i++) if (rows.rank(row, subjects[i])) hasSubject = true;
    if (hasSubject) shown.push(row);
  }
  for (const condition of conditionsOf(selection).filter(({key}) => isFigure(key))) {
    const holds = testOf(condition, "count"), column = figures.column(condition.key);
    const isFlag = condition.key === "estimated";
    shown = shown.filter(row => holds(String(isFlag ? column[row] > 0 : column[row])));
  }
  return shown;
}

/** @type {{facts: FactsData, question: string, figures: Figures, all: number[]}[]} */
let recent = [];

/**
 * Sorting, showing more and going back ask for the same rows again.
 * @param {FactsData} facts
 * @param {Selection} selection
 * @param {string[]} by
 */
function answer(facts, selection, by) {
  const question = JSON.stringify([by, selection.per, selection.where, selection.span]);
  let found = recent.find(one => one.facts === facts && one.question === question);
  if (!found) {
    const figures = new Figures(new Rows(facts, selection, by, selection.per && by.length > 0));
    found = {facts, question, figures, all: rowsToShow(figures, selection)};
  }
  recent = [found, ...recent.filter(one => one !== found)].slice(0, KEPT_ANSWERS);
  return found;
}

/**
 * As in the command's table, `errors` leaves out the retries, which have a column of their own.
 * @param {Figures} figures
 * @param {string} name
 */
function shownColumn(figures, name) {
  const column = figures.column(name);
  if (name !== "errors") return column;
  const retries = figures.column("retries");
  return tabulate(column.length, row => column[row] - retries[row]);
}

/**
 * @param {Figures} figures
 * @param {Selection} selection
 */
function sortOf(figures, selection) {
  const {facts, keys} = figures.rows, present = figures.present();
  const asked = figureOf(facts, selection.sort);
  if (asked && present.includes(asked)) return asked.name;
  if (keys.some(key => key.name === selection.sort)) return selection.sort;
  if (keys.some(key => key.name === "time_ns")) return "time_ns";
  return present.some(figure => figure.name === "wait_ns") ? "wait_ns" : facts.sort;
}

/**
 * Figures sort from the largest, and keys from the first, with null last.
 * @param {Figures} figures
 * @param {string} sort
 */
function scoresOf(figures, sort) {
  const {rows} = figures, position = rows.keys.findIndex(key => key.name === sort);
  if (position < 0) return shownColumn(figures, sort);
  return tabulate(rows.count, row => -(rows.rank(row, position) || 2 ** 31));
}

/**
 * @param {ProfileData} data
 * @param {Selection} selection
 * @param {Rows} rows
 * @param {string} sort
 */
function commandFor(data, selection, {facts, rollsUp}, sort) {
  const by = selection.by.filter(name => facts.dimensions[name]);
  const words = facts.option ? [facts.option] : [];
  if (by.length) words.push(rollsUp ? "--per" : "--by", by.join());
  for (const condition of selection.where) words.push("--where", condition);
  if (facts.intervals)
    selection.span.forEach((ns, end) => words.push(end ? "--until" : "--since", `${ns / 1e9}s`));
  words.push("--sort", sort === "time_ns" ? sort : sort.replace(/_ns$/, ""));
  return [data.summary.command.trim() || "cprof report", data.options, ...words.map(shellWord)]
    .filter(Boolean).join(" ");
}

/** @param {string} command */
function commandLine(command) {
  const code = h("code", {id: "command"}, command);
  const onclick = () => {
    /** @type {globalThis.Selection} */ (getSelection()).selectAllChildren(code);
    document.execCommand("copy");
  };
  return h("div", {class: "command"}, code, h("button", {onclick}, "Copy"));
}

/**
 * Whether splitting by a dimension can tell anything.
 * @param {FactsData} facts
 * @param {string} name
 */
function isTelling(facts, name) {
  return facts.keys.some(key => key.by & facts.dimensions[name] &&
    key.values.length > (key.isSubject ? 1 : 2) && (name !== "rank" || key.name === "rank"));
}

/**
 * @param {ProfileData} data
 * @param {FactsData} facts
 * @param {Selection} selection
 */
function controls(data, facts, selection) {
  const kinds = data.tables.filter(table => table.kind && !table.intervals);
  const names = Object.keys(facts.dimensions).filter(name => isTelling(facts, name));
  if (data.tables.some(table => table.intervals && table.kind === facts.kind)) names.push("time");
  /** @param {string} name */
  const toggle = name => {
    const isOn = selection.by.includes(name);
    const by = isOn ? selection.by.filter(other => other !== name) : [...selection.by, name];
    return h("button",
      {id: `by-${name}`, "aria-pressed": String(isOn), onclick: () => go({by, top: 0})}, name);
  };
  return [
    h("div", {class: "controls"},
      menu("kind", "Rows of", kinds.map(table => [table.kind || "", table.noun]), facts.kind || "",
        rows => go({rows, sort: "", top: 0})),
      checkbox("per", "All functions together", selection.per, per => go({per, top: 0}))),
    h("div", {class: "controls tight", role: "group", "aria-label": "Split by"}, "Split by",
      [...new Set([...names, ...selection.by])].map(toggle)),
  ];
}

/**
 * A value, which narrows the selection to itself. A long path wraps, and its last part stands out.
 * @param {KeyData} key
 * @param {string | null} value
 * @param {Selection} selection
 */
function keyCell(key, value, selection) {
  if (value === null) return h("td");
  if (key.unit === "ns") return numberCell(moment(Number(value), 1e9));
  if (key.unit === "stack") return h("td", {class: "long"}, value);
  const cut = value.startsWith("/") ? value.lastIndexOf("/") + 1 : 0;
  const look = key.unit === "id" ? "number" : value.length > LONGEST_UNWRAPPED && "long";
  return h("td", {class: look},
    link(narrowedTo([...selection.where, exactly(key.name, value)]),
      {title: "Narrow every view to this"},
      cut > 0 && h("span", {class: "faint"}, value.slice(0, cut)), value.slice(cut)));
}

/**
 * @param {Figures} figures
 * @param {FigureData} figure
 * @param {number} row
 * @param {number} largest of the column, if it is to have bars
 */
function figureCell(figures, figure, row, largest) {
  const number = shownColumn(figures, figure.name)[row];
  const isExact = figure.unit !== "ns" && figures.rows.facts.kind === "calls";
  const mark = !isExact && figures.column("estimated")[row] ? "~" : "";
  const text = number ? mark + amount(number, figure.unit) : "";
  const cell = largest ? gaugeCell(text, number / largest) : numberCell(text);
  cell.title = count(number) + (figure.unit === "count" ? "" : ` ${figure.unit}`);
  return cell;
}

/**
 * @param {KeyData | FigureData} column
 * @param {string} sort
 */
function heading(column, sort) {
  const {name, title, unit} = column, isKey = "values" in column;
  const isText = unit === "text" || unit === "stack";
  return h("th", {class: isText ? null : "number", "data-name": name,
    "aria-sort": name === sort && (isKey ? "ascending" : "descending")},
  link({sort: name}, {id: `sort-${name}`}, title || name,
    name === sort && (isKey ? " ▴" : " ▾")));
}

/**
 * @param {Figures} figures
 * @param {number[]} leaders
 * @param {string} sort
 * @param {Selection} selection
 */
function grid(figures, leaders, sort, selection) {
  const {rows} = figures;
  const keys = [...rows.keys.entries()].filter(([position, {name}]) => {
    const isMinor = MINOR_KEYS.includes(name) && !selection.by.includes(name);
    const usual = isMinor ? rows.rank(leaders[0], position) : 0;
    return name === sort || leaders.some(row => rows.rank(row, position) !== usual);
  }).map(([position, key]) => ({column: key,
    cell: (/** @type {number} */ place) =>
      keyCell(key, key.values[rows.rank(leaders[place], position)], selection)}));
  const shown = new Figures(rows.only(leaders));
  const largest = figureOf(rows.facts, sort) ? shownColumn(shown, sort)[0] : 0;
  const numbers = shown.present().filter(figure => figure.name === sort ||
    (figure.title && shown.column(figure.name).some(Boolean))).map(figure => ({
    column: figure,
    cell: (/** @type {number} */ place) =>
      figureCell(shown, figure, place, figure.name === sort ? largest : 0)}));
  // A phone shows few columns at once, and the one that orders the rows must be among them.
  const leading = numbers.filter(({column}) => innerWidth <= PHONE_PIXELS && column.name === sort);
  const all = [...leading, ...keys, ...numbers.filter(one => !leading.includes(one))];
  return h("div", {class: "scroller", id: "rows-port"}, h("table", {id: "rows"},
    h("thead", {}, h("tr", {}, all.map(({column}) => heading(column, sort)))),
    h("tbody", {}, leaders.map((_, place) => h("tr", {}, all.map(({cell}) => cell(place)))))));
}

/**
 * @param {FactsData} facts
 * @param {Selection} selection
 */
function complaints(facts, selection) {
  const lacking = [...selection.by.filter(name => !facts.dimensions[name]),
    ...conditionsOf(selection).map(({key}) => key)
      .filter(name => !keyOf(facts, name) && !figureOf(facts, name))];
  if (selection.span.length && !facts.intervals) lacking.push("time, so this is the whole run");
  const whose = facts.intervals ? `The history's ${facts.noun}` : `These ${facts.noun}`;
  return lacking.length > 0 && notice(`${whose} are not told apart by ${lacking.join(" or ")}.`);
}

/**
 * @param {ProfileData} data
 * @param {Selection} selection
 */
export function tableView(data, selection) {
  const tables = [...tablesFor(data, selection, selection.by.includes("time")), ...data.tables];
  const facts = tables.find(table => table.kind === (selection.rows || data.kind)) || tables[0];
  const by = selection.by.filter(name => facts.dimensions[name]);
  const {figures, all} = answer(facts, selection, by), {rows} = figures;
  const sort = sortOf(figures, selection), top = selection.top || PAGE_ROWS;
  const leaders = highest(all, scoresOf(figures, sort), top);
  return [
    ...controls(data, facts, selection),
    commandLine(commandFor(data, selection, rows, sort)),
    complaints(facts, selection),
    selection.per && !by.length && notice("Choose what to split by, to take functions together."),
    all.length ? grid(figures, leaders, sort, selection) : notice("Nothing is selected."),
    h("div", {class: "controls"},
      h("span", {id: "row-count", class: "faint"},
        all.length > top && `${count(top)} of `, counted(all.length, "row")),
      all.length > top &&
        h("button", {id: "more", onclick: () => go({top: 2 * top})}, "Show more")),
  ];
}
