// Facts: the parts that the engine makes its rows of (see facts.h), and which of them are selected.
import {parseCondition, testOf} from "./filter.js";
import {amounts, indexes} from "./numbers.js";

/** @typedef {import("./selection.js").Selection} Selection */

/**
 * @param {KeyedData} facts
 * @param {string} name
 */
export function keyOf(facts, name) {
  return facts.keys.find(key => key.name === name);
}

/**
 * @param {FactsData} facts
 * @param {string} name as in JSON, or as in a table
 */
export function figureOf(facts, name) {
  return facts.figures.find(
    figure => figure.name === name || figure.name === `${name}_ns` || figure.title === name);
}

/**
 * @param {KeyedData} facts
 * @param {string} name
 * @param {number} fact
 */
export function valueOf(facts, name, fact) {
  const key = keyOf(facts, name);
  return key ? key.values[indexes(key.facts)[fact]] : null;
}

/**
 * The facts that answer for a selection: those of the history if it has a span.
 * @param {ProfileData} data
 * @param {Selection} selection
 * @param {boolean} isByTime
 */
export function tablesFor(data, selection, isByTime = false) {
  const isDated = selection.span.length > 0 || isByTime;
  const dated = data.tables.filter(facts => facts.intervals);
  return isDated && dated.length ? dated : data.tables.filter(facts => !facts.intervals);
}

/** @type {Set<string>} */
const figureNames = new Set();

/**
 * Conditions on figures are for the table's rows, and no fact is judged by them.
 * @param {FactsData[]} tables
 */
export function learnFigures(tables) {
  for (const {name, title} of tables.flatMap(facts => facts.figures))
    figureNames.add(name).add(name.replace(/_ns$/, "")).add(title || name);
}

/** @param {string} name */
export function isFigure(name) {
  return figureNames.has(name);
}

/** @param {Selection} selection */
export function conditionsOf(selection) {
  return selection.where.flatMap(text => parseCondition(text) || []);
}

/** Stands on a fact, then on each of its scopes from the inside out. */
export class Cursor {
  /**
   * @param {KeyedData & {intervals?: FactsData["intervals"]}} facts
   * @param {Selection} selection
   * @param {KeyData[]} wanted the keys whose indexes `values` starts with
   */
  constructor(facts, selection, wanted = []) {
    const keys = [...wanted];
    /** @type {Uint8Array[]} For each further key, which of its values are selected. */
    this.verdicts = [];
    this.isPossible = true;
    for (const condition of conditionsOf(selection).filter(({key}) => !isFigure(key))) {
      const key = keyOf(facts, condition.key);
      const holds = testOf(condition, key ? key.unit : "text");
      if (!key) {
        this.isPossible = this.isPossible && holds(null);
        continue;
      }
      keys.push(key);
      this.verdicts.push(new Uint8Array(key.values.map(value => Number(holds(value)))));
    }
    this.wanted = wanted.length;
    this.ofFacts = keys.map(key => indexes(key.facts));
    this.ofScopes = keys.map(key => indexes(key.scopes));
    this.innermost = indexes(facts.scope);
    this.outer = indexes(facts.outer);
    this.values = new Int32Array(keys.length);
    this.scope = 0;
    const intervals = selection.span.length ? facts.intervals : undefined;
    this.dates = intervals &&
      {span: selection.span, starts: amounts(intervals.start), lengths: amounts(intervals.span)};
  }

  /**
   * False if nothing of the fact can be selected.
   * @param {number} fact
   */
  start(fact) {
    const {values, ofFacts, dates} = this;
    for (let i = 0; i < values.length; i++) values[i] = ofFacts[i][fact];
    this.scope = this.innermost[fact];
    return this.isPossible && (!dates || (dates.starts[fact] < dates.span[1] &&
      dates.starts[fact] + dates.lengths[fact] > dates.span[0]));
  }

  /** False past the outermost scope. */
  stepOut() {
    const {values, ofScopes} = this, at = this.scope - 1;
    if (at < 0) return false;
    for (let i = 0; i < values.length; i++)
      if (ofScopes[i][at]) values[i] = ofScopes[i][at] - 1;
    this.scope = this.outer[at];
    return true;
  }

  isSelected() {
    const {values, verdicts, wanted} = this;
    for (let i = 0; i < verdicts.length; i++)
      if (!verdicts[i][values[wanted + i]]) return false;
    return true;
  }

  /**
   * Whether a fact is selected, or lies inside something that is.
   * @param {number} fact
   */
  reaches(fact) {
    if (!this.start(fact)) return false;
    while (!this.isSelected())
      if (!this.stepOut()) return false;
    return true;
  }
}
