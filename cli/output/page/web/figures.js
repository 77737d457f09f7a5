// Adds up the facts of rows. fact_figures.c says which rule each figure follows, and gives each
// fact's amounts with recursion and relayed bytes already judged.
import {figureOf} from "./facts.js";
import {amounts, indexes, tabulate} from "./numbers.js";

/** @typedef {import("./rows.js").Rows} Rows */

/**
 * @param {Rows} rows
 * @param {ArrayLike<number>} parts by fact
 */
function sums(rows, parts) {
  const result = new Float64Array(rows.count), {rowOf} = rows;
  for (let fact = 0; fact < rowOf.length; fact++)
    if (rowOf[fact] >= 0) result[rowOf[fact]] += parts[fact];
  return result;
}

/**
 * @param {Rows} rows
 * @param {Float64Array} parts by fact
 * @param {(a: number, b: number) => number} pick where 0 stands for none
 */
function extremes(rows, parts, pick) {
  const result = new Float64Array(rows.count), {rowOf} = rows;
  for (let fact = 0; fact < rowOf.length; fact++) {
    const row = rowOf[fact];
    if (row >= 0 && parts[fact]) result[row] = pick(result[row] || parts[fact], parts[fact]);
  }
  return result;
}

/** @type {WeakMap<FactsData, {starts: Int32Array, pairs: Float64Array}>} */
const binsByFacts = new WeakMap();

/** @param {FactsData} facts */
function binsOf(facts) {
  let bins = binsByFacts.get(facts);
  if (!bins) {
    const lengths = indexes(facts.bins.lengths), starts = new Int32Array(facts.count + 1);
    for (let fact = 0; fact < facts.count; fact++)
      starts[fact + 1] = starts[fact] + 2 * lengths[fact];
    binsByFacts.set(facts, bins = {starts, pairs: amounts(facts.bins.pairs)});
  }
  return bins;
}

export class Figures {
  /** @param {Rows} rows */
  constructor(rows) {
    this.rows = rows;
    /** @type {Map<string, Float64Array>} */
    this.known = new Map();
    this.perBin = new Float64Array(rows.facts.bins.durations.count);
    this.used = new Int32Array(this.perBin.length);
    /** The row that those two hold, and how many bins it has. */
    this.counted = {row: -1, bins: 0};
    /** @type {ReturnType<typeof binsOf> | null} */
    this.bins = null;
    /** Each row's facts, as a chain of numbers from 1. */
    this.first = new Int32Array(rows.count);
    this.next = new Int32Array(rows.facts.count);
    for (let fact = 0; fact < this.next.length; fact++) {
      const row = rows.rowOf[fact];
      if (row < 0) continue;
      this.next[fact] = this.first[row];
      this.first[row] = fact + 1;
    }
  }

  /** The figures that rows of this grouping have. */
  present() {
    const {facts, by, rollsUp} = this.rows;
    return facts.figures.filter(figure => figure.rule === "threads" ?
      rollsUp && !(by & ~figure.onlyBy) : !figure.by || figure.by & by);
  }

  /**
   * A figure of every row; zeros if the facts have no such figure.
   * @param {string} name
   * @returns {Float64Array}
   */
  column(name) {
    let column = this.known.get(name);
    if (!column) {
      const figure = figureOf(this.rows.facts, name);
      column = figure ? this.addUp(figure) : new Float64Array(this.rows.count);
      this.known.set(name, column);
    }
    return column;
  }

  /** @param {FigureData} figure */
  addUp(figure) {
    const {rows} = this;
    switch (figure.rule) {
    case "least":
      return extremes(rows, amounts(figure.facts), Math.min);
    case "most":
      return extremes(rows, amounts(figure.facts), Math.max);
    case "total":
      return this.totals(figure);
    case "bytes":
      return this.bytes(figure);
    case "threads":
      return this.onceForEachThread(amounts(figure.facts));
    case "mean":
      return this.means(amounts(figure.facts));
    case "percentile":
      return tabulate(rows.count, this.percentileOf(figure));
    default:
      return sums(rows, amounts(figure.facts));
    }
  }

  /** @param {FigureData} figure */
  totals(figure) {
    const {rows} = this, selves = this.column("self_ns");
    const whole = amounts(rows.rollsUp ? figure.facts :
      rows.by & rows.facts.dimensions.parent ? figure.byParent : figure.byFunction);
    const totals = sums(rows,
      rows.rollsUp ? tabulate(whole.length, fact => rows.isNested[fact] ? 0 : whole[fact]) : whole);
    rows.sharedTotals.forEach((shared, row) => (totals[row] += shared));
    for (let row = 0; row < totals.length; row++) totals[row] = Math.max(totals[row], selves[row]);
    return totals;
  }

  /** @param {FigureData} figure */
  bytes(figure) {
    const {rows} = this, all = amounts(figure.facts);
    if (!rows.rollsUp) return sums(rows, all);
    const nested = amounts(figure.nested), relays = indexes(figure.relay);
    /** @param {number} fact */
    const repeats = fact => !relays[fact] || rows.selectedScopes[fact] >> relays[fact] & 1;
    return sums(rows,
      tabulate(all.length, fact => all[fact] - Number(repeats(fact)) * nested[fact]));
  }

  /** @param {Float64Array} parts the time of each fact's timed calls */
  means(parts) {
    const timed = this.column("timed"), means = sums(this.rows, parts);
    for (let row = 0; row < means.length; row++)
      means[row] = timed[row] && Math.floor(means[row] / timed[row]);
    return means;
  }

  /** @param {Float64Array} parts each fact's thread's */
  onceForEachThread(parts) {
    const threads = indexes(this.rows.facts.thread), seen = new Set();
    return sums(this.rows, parts.map((part, fact) => {
      if (this.rows.rowOf[fact] < 0 || seen.has(threads[fact])) return 0;
      seen.add(threads[fact]);
      return part;
    }));
  }

  /**
   * Counts a row's calls into `perBin`. Returns how many bins they are in, and leaves those in
   * order at the start of `used`.
   * @param {number} row
   */
  countBins(row) {
    const {starts, pairs} = this.bins || (this.bins = binsOf(this.rows.facts));
    const {perBin, used, next, counted} = this, first = this.first[row];
    if (counted.row === row) return counted.bins;
    for (let i = 0; i < counted.bins; i++) perBin[used[i]] = 0;
    let count = 0;
    for (let link = first; link; link = next[link - 1]) {
      for (let at = starts[link - 1], bin = 0; at < starts[link]; at += 2) {
        bin = (bin + pairs[at]) | 0;
        if (!perBin[bin]) used[count++] = bin;
        perBin[bin] += pairs[at + 1];
      }
    }
    if (first && next[first - 1]) used.subarray(0, count).sort();
    counted.row = row;
    return counted.bins = count;
  }

  /**
   * The durations of a row's calls, ascending, and how many calls took each.
   * @param {number} row
   */
  histogram(row) {
    const durations = amounts(this.rows.facts.bins.durations);
    return [...this.used.subarray(0, this.countBins(row))].map(
      bin => ({ns: durations[bin], count: this.perBin[bin]}));
  }

  /**
   * @param {FigureData} figure
   * @returns {(row: number) => number}
   */
  percentileOf({permille, least, most}) {
    const {perBin, used} = this, durations = amounts(this.rows.facts.bins.durations);
    const lows = this.column(least), highs = this.column(most);
    return row => {
      const count = this.countBins(row);
      let all = 0, found = 0;
      for (let i = 0; i < count; i++) all += perBin[used[i]];
      for (let i = 0, seen = 0; i < count; i++) {
        if (seen * 1000 < all * permille) found = used[i];
        seen += perBin[used[i]];
      }
      return count && Math.min(Math.max(durations[found], lows[row]), highs[row]);
    };
  }
}
