// Sorts the selected facts into rows, as --by and --per do. figures.js adds them up.
import {Cursor} from "./facts.js";
import {amounts} from "./numbers.js";

/** Numbers the distinct lists of key values. */
class RowIndex {
  /**
   * @param {number} width how many keys there are
   * @param {number} room for how many rows, to begin with
   */
  constructor(width, room) {
    this.width = width;
    this.count = 0;
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * room + 2)));
    this.values = new Int32Array(width * this.slots.length / 2);
  }

  grow() {
    const {values, count, width} = this;
    this.count = 0;
    this.slots = new Int32Array(2 * this.slots.length);
    this.values = new Int32Array(2 * values.length);
    for (let row = 0; row < count; row++) this.find(values.subarray(row * width));
  }

  /**
   * @param {number} row
   * @param {Int32Array} values
   */
  has(row, values) {
    for (let i = 0, at = row * this.width; i < this.width; i++)
      if (this.values[at + i] !== values[i]) return false;
    return true;
  }

  /**
   * Adds the row if it is new.
   * @param {Int32Array} values
   */
  find(values) {
    if (2 * this.count === this.slots.length) this.grow();
    const {slots, width} = this, mask = slots.length - 1;
    let hash = 0;
    for (let i = 0; i < width; i++) hash = Math.imul(hash ^ hash >>> 15 ^ values[i], 0x9e3779b1);
    let slot = (hash ^ hash >>> 15) & mask;
    for (; slots[slot]; slot = (slot + 1) & mask)
      if (this.has(slots[slot] - 1, values)) return slots[slot] - 1;
    for (let i = 0; i < width; i++) this.values[this.count * width + i] = values[i];
    slots[slot] = ++this.count;
    return this.count - 1;
  }
}

export class Rows {
  /**
   * @param {FactsData} facts
   * @param {import("./selection.js").Selection} selection
   * @param {string[]} dimensions
   * @param {boolean} rollsUp whether all functions share a row
   */
  constructor(facts, selection, dimensions, rollsUp) {
    this.facts = facts;
    this.rollsUp = rollsUp;
    this.by = dimensions.reduce((by, name) => by | facts.dimensions[name],
      rollsUp ? 0 : facts.withFunction);
    this.keys = facts.keys.filter(key => key.name === "name" ? !rollsUp : key.by & this.by);
    this.index = new RowIndex(this.keys.length, facts.count);
    /** For each fact: its row, or -1. */
    this.rowOf = new Int32Array(facts.count).fill(-1);
    /** For each fact of a roll-up: whether a call that encloses it is in its row too. */
    this.isNested = new Uint8Array(facts.count);
    /** Likewise: a bit for each of its nearest scopes that is selected. */
    this.selectedScopes = new Int32Array(facts.count);
    /** @type {number[]} For each row: the total of the facts that it is only a scope of. */
    this.sharedTotals = [];
    this.place(new Cursor(facts, selection, this.keys));
    this.count = this.index.count;
  }

  /** @param {Cursor} cursor */
  place(cursor) {
    const {facts, rowOf, index} = this;
    const total = facts.sharesTotal && facts.figures.find(figure => figure.rule === "total");
    /** @type {number[]} For each row: the last fact that gave it its total. */
    const givers = [];
    for (let fact = 0; fact < facts.count; fact++) {
      if (!cursor.start(fact)) continue;
      if (cursor.isSelected()) rowOf[fact] = index.find(cursor.values);
      if (total) this.shareTotal(cursor, fact, amounts(total.facts)[fact], givers);
      else if (this.rollsUp && rowOf[fact] >= 0) this.lookOutwards(cursor, fact);
    }
  }

  /**
   * @param {Cursor} cursor
   * @param {number} fact
   * @param {number} total
   * @param {number[]} givers
   */
  shareTotal(cursor, fact, total, givers) {
    while (cursor.stepOut()) {
      const row = cursor.isSelected() ? this.index.find(cursor.values) : -1;
      if (row < 0 || row === this.rowOf[fact] || givers[row] === fact) continue;
      givers[row] = fact;
      this.sharedTotals[row] = (this.sharedTotals[row] || 0) + total;
    }
  }

  /**
   * @param {Cursor} cursor
   * @param {number} fact
   */
  lookOutwards(cursor, fact) {
    for (let level = 1; cursor.stepOut(); level++) {
      if (!cursor.isSelected()) continue;
      if (level < 31) this.selectedScopes[fact] |= 1 << level;
      if (this.index.has(this.rowOf[fact], cursor.values)) this.isNested[fact] = 1;
    }
  }

  /**
   * Some of the rows, numbered by their place in `chosen`, for adding up their figures alone.
   * @param {number[]} chosen
   * @returns {Rows}
   */
  only(chosen) {
    const placeOf = new Int32Array(this.count), all = this.rowOf;
    chosen.forEach((row, place) => (placeOf[row] = place + 1));
    const rowOf = new Int32Array(all.length);
    for (let fact = 0; fact < all.length; fact++)
      rowOf[fact] = all[fact] < 0 ? -1 : placeOf[all[fact]] - 1;
    const sharedTotals = chosen.map(row => this.sharedTotals[row] || 0);
    return Object.assign(Object.create(Rows.prototype), this,
      {rowOf, sharedTotals, count: chosen.length});
  }

  /**
   * Where a row's value of a key stands among that key's values.
   * @param {number} row
   * @param {number} position of the key in `keys`
   */
  rank(row, position) {
    return this.index.values[row * this.keys.length + position];
  }
}
