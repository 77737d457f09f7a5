// The bar above the views: what is selected, and the means to change that.
import {checkbox, h, menu} from "./dom.js";
import {isFigure, keyOf} from "./facts.js";
import {escapeGlob, exactly, parseCondition} from "./filter.js";
import {historyView} from "./history_view.js";
import {go, link, narrowedTo} from "./selection.js";
import {parseAmount} from "./units.js";

/** @typedef {import("./selection.js").Selection} Selection */

const WITHOUT_WAITS = "idle=false";
const LONGEST_MENU = 200;

/** Where a bare word is looked for, in turn. */
const SEARCHED = ["name", "file", "site", "program", "thread", "errno", "lock", "module"];

/**
 * @param {ProfileData} data
 * @param {string} name
 */
function valuesOf(data, name) {
  return data.tables.flatMap(facts => facts.kind && keyOf(facts, name) || [])
    .map(key => /** @type {string[]} */ (key.values.slice(1)));
}

/**
 * The condition for what the reader typed, or why there is none.
 * @param {ProfileData} data
 * @param {string} text
 * @returns {{condition?: string, fault?: string}}
 */
function interpret(data, text) {
  const typed = parseCondition(text);
  if (!typed) {
    const holds = (/** @type {(value: string) => boolean} */ test) =>
      SEARCHED.find(name => valuesOf(data, name).some(values => values.some(test)));
    const exact = holds(value => value === text);
    const key = exact || holds(value => value.includes(text));
    if (!key) return {fault: `No function, file, site or thread has "${text}" in its name.`};
    return {condition: exact ? exactly(key, text) : `${key}=*${escapeGlob(text)}*`};
  }
  const {key, sign, operand} = typed;
  if (!isFigure(key) && !valuesOf(data, key).length || key === "group") {
    const known = data.tables[0].keys.map(({name}) => name).filter(name => name !== "group");
    return {fault: `Unknown key "${key}". There are ${known.join(", ")}, and the table's figures.`};
  }
  if (/[<>]/.test(sign) && Number.isNaN(parseAmount(operand)))
    return {fault: `${sign} takes a number, such as 100 or 10ms.`};
  if (/\[:\w+:\]/.test(operand)) return {fault: "Use a range, such as [0-9], for a named class."};
  return {condition: key + sign + operand};
}

/**
 * @param {ProfileData} data
 * @param {Selection} selection
 */
function entry(data, selection) {
  const input = h("input", {id: "filter", type: "search", "aria-label": "Narrow the selection",
    autocapitalize: "off", spellcheck: "false", enterkeyhint: "go",
    placeholder: "Narrow to a name, or file=/etc/*, errno=ENOENT, max>1ms"});
  input.oninput = () => input.setCustomValidity("");
  input.addEventListener("keydown", event => {
    if (event.key !== "Enter" || !input.value.trim()) return;
    const {condition, fault} = interpret(data, input.value.trim());
    input.setCustomValidity(fault || "");
    if (condition) go(narrowedTo([...selection.where, condition]));
    else input.reportValidity();
  });
  return input;
}

/**
 * A menu of a key's values, if it has a few.
 * @param {ProfileData} data
 * @param {Selection} selection
 * @param {string} name
 * @param {string} label
 */
function keyMenu(data, selection, name, label) {
  const values = [...new Set(valuesOf(data, name)[0])];
  if (values.length < 2 || values.length > LONGEST_MENU) return null;
  const conditions = values.map(value => exactly(name, value));
  const others = selection.where.filter(condition => !conditions.includes(condition));
  /** @type {[string, string][]} */
  const options = values.map((value, i) => [conditions[i], value]);
  return menu(`only-${name}`, label, [["", "all"], ...options],
    selection.where.find(condition => conditions.includes(condition)) || "",
    chosen => go(narrowedTo(chosen ? [...others, chosen] : others)));
}

/**
 * @param {ProfileData} data
 * @param {Selection} selection
 */
export function selectionView(data, selection) {
  /** @param {string} gone */
  const without = gone => narrowedTo(selection.where.filter(condition => condition !== gone));
  const chips = selection.where.filter(condition => condition !== WITHOUT_WAITS).map(condition =>
    link(without(condition), {class: "chip", "aria-label": `Remove ${condition}`},
      `${condition} ×`));
  return [
    h("div", {class: "controls"},
      entry(data, selection),
      keyMenu(data, selection, "rank", "Rank"),
      keyMenu(data, selection, "program", "Program"),
      keyMenu(data, selection, "thread", "Thread"),
      checkbox("working", "Hide idle waits", selection.where.includes(WITHOUT_WAITS), hides =>
        go(hides ? narrowedTo([...selection.where, WITHOUT_WAITS]) : without(WITHOUT_WAITS)))),
    chips.length > 0 && h("div", {class: "controls tight", id: "chips"}, chips,
      link({...narrowedTo([]), span: []}, {}, "Clear all")),
    historyView(data, selection),
  ];
}
