// Single calls: the timeline's, the slowest and the unfinished. See events.h.
import {Cursor, keyOf, valueOf} from "./facts.js";
import {amounts, indexes} from "./numbers.js";
import {duration} from "./units.js";

/** @typedef {import("./selection.js").Selection} Selection */

/**
 * One thread's events, from `first` to before `end`.
 * @typedef {object} Track
 * @property {string} title
 * @property {number} fact any of the thread's
 * @property {number} first
 * @property {number} end
 * @property {number} rows
 * @property {number[]} crowds
 * @property {{since: number, until: number}} [lost]
 */

/** Calls nested deeper share the last row. */
const MOST_ROWS = 24;

/** By enum event_state. */
const STATES = ["", " so far, unfinished", " at least, unfinished"];

export class Events {
  /** @param {EventsData} data */
  constructor(data) {
    this.data = data;
    this.facts = indexes(data.fact);
    this.starts = amounts(data.start);
    this.durations = amounts(data.duration);
    const idle = /** @type {KeyData} */ (keyOf(data.facts, "idle"));
    this.idle = {values: idle.values, facts: indexes(idle.facts)};
    this.rows = new Uint8Array(this.facts.length);
    /** @type {Map<number, Track>} By thread. */
    this.tracks = new Map();
    /** @type {number[]} When each row of the track is free again. */
    let ends = [];
    this.facts.forEach((fact, event) => {
      const track = this.trackOf(fact);
      if (!track.end) [track.first, ends] = [event, []];
      let row = 0;
      while (row < MOST_ROWS - 1 && ends[row] > this.starts[event]) row++;
      ends[row] = this.starts[event] + this.durations[event];
      this.rows[event] = row;
      track.rows = Math.max(track.rows, row + 1);
      track.end = event + 1;
    });
    indexes(data.crowds.fact).forEach((fact, crowd) => this.trackOf(fact).crowds.push(crowd));
    for (const lost of data.lost) Object.assign(this.tracks.get(lost.thread) || {}, {lost});
  }

  /** @param {number} fact */
  trackOf(fact) {
    const thread = indexes(this.data.facts.thread)[fact];
    let track = this.tracks.get(thread);
    if (!track) {
      track = {title: this.threadOf(fact), fact, first: 0, end: 0, rows: 1, crowds: []};
      this.tracks.set(thread, track);
    }
    return track;
  }

  /** @param {number} fact */
  threadOf(fact) {
    const [rank, program, thread, pid, tid] = ["rank", "program", "thread", "pid", "tid"].map(
      name => valueOf(this.data.facts, name, fact));
    const name = thread === program ? program : `${program}: ${thread}`;
    if (tid === null) return `${name} (several that ended)`;
    if (rank === null) return `${name} (${pid === tid ? "pid" : "tid"} ${tid})`;
    return `rank ${rank}, ${name}${pid === tid ? "" : ` (tid ${tid})`}`;
  }

  /**
   * @param {number} event
   * @param {string} key
   */
  value(event, key) {
    return valueOf(this.data.facts, key, this.facts[event]);
  }

  /** @param {number} event */
  isIdle(event) {
    return this.idle.values[this.idle.facts[this.facts[event]]] === "true";
  }

  /** @param {number} event */
  phrase(event) {
    const [name, file, lock, errno, site, source] =
      ["name", "file", "lock", "errno", "site", "source"].map(key => this.value(event, key));
    return [this.isIdle(event) && "waiting:", name, (file || lock) && `on ${file || lock}`,
      site && `from ${site}`, source && `(${source.replace(/.*\//s, "")})`, errno && `: ${errno}`]
      .filter(Boolean).join(" ").replace(" : ", ": ");
  }

  /** @param {number} event */
  length(event) {
    return duration(this.durations[event]) + STATES[indexes(this.data.state)[event]];
  }

  /**
   * For each fact, whether it is selected.
   * @param {Selection} selection
   */
  verdicts(selection) {
    const cursor = new Cursor(this.data.facts, selection);
    return new Uint8Array(this.data.facts.count).map(
      (_, fact) => Number(cursor.start(fact) && cursor.isSelected()));
  }

  /**
   * The events of the selection, and of its bar of the histogram if it has one.
   * @param {Selection} selection
   */
  selected(selection) {
    const verdicts = this.verdicts(selection), {facts, starts, durations} = this, found = [];
    const [since = 0, until = Infinity] = selection.span;
    const [least = 0, most = Infinity] = selection.bar;
    for (let event = 0; event < facts.length; event++) {
      const ns = durations[event];
      if (verdicts[facts[event]] && ns >= least && ns < most && starts[event] < until &&
          starts[event] + ns >= since) found.push(event);
    }
    return found;
  }
}

/** @type {Events | undefined} */
let events;

/** @param {ProfileData} data */
export function eventsOf(data) {
  return events || (events = new Events(data.events));
}
