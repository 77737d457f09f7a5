// Paints the tracks that are in sight, and finds the event under a point.
import {amounts, indexes} from "./numbers.js";
import {moment} from "./units.js";

/** @typedef {import("./events.js").Events} Events */
/** @typedef {import("./events.js").Track} Track */

const AXIS = 22, TITLE = 20, ROW = 18, CROWD = 7, GAP = 5, NARROWEST_LABEL = 30;

/** The colours of page.css, as a canvas takes them. */
function readColours() {
  const probe = document.body.appendChild(document.createElement("span"));
  const names = ["paper", "panel", "ink", "faint", "rule", "accent", "call", "wait", "scope",
    "other"];
  const colours = Object.fromEntries(names.map(name => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  }));
  probe.remove();
  return colours;
}

export class TimelineCanvas {
  /**
   * @param {Events} events
   * @param {Track[]} tracks
   * @param {number[]} selected the events to paint in full; the others are faint
   * @param {number} width
   */
  constructor(events, tracks, selected, width) {
    this.events = events;
    this.tracks = tracks;
    this.width = width;
    this.isSelected = new Uint8Array(events.facts.length);
    for (const event of selected) this.isSelected[event] = 1;
    this.tops = [AXIS];
    for (const {rows, crowds} of tracks)
      this.tops.push(this.fullHeight + TITLE + rows * ROW + (crowds.length ? CROWD : 0) + GAP);
    this.height = Math.min(this.fullHeight, Math.max(240, Math.round(0.55 * innerHeight)));
    this.element = document.createElement("canvas");
    this.element.width = width * devicePixelRatio;
    this.element.height = this.height * devicePixelRatio;
    this.element.style.cssText = `width: ${width}px; height: ${this.height}px`;
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.element.getContext("2d"));
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = "12px system-ui, sans-serif";
    this.pen.textBaseline = "middle";
    this.colours = readColours();
    this.x = d3.scaleLinear();
    this.scroll = 0;
    this.chosen = -1;
  }

  get fullHeight() {
    return this.tops[this.tops.length - 1];
  }

  /**
   * How far to scroll to bring a track to the top.
   * @param {Track} track
   */
  scrollFor(track) {
    return this.tops[this.tracks.indexOf(track)] - AXIS;
  }

  /**
   * @param {string} colour
   * @param {number} left
   * @param {number} top
   * @param {number} width
   * @param {number} height
   */
  box(colour, left, top, width, height) {
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillRect(left, top, width, height);
  }

  /**
   * @param {string} text
   * @param {number} left
   * @param {number} middle
   * @param {number} room in pixels
   */
  write(text, left, middle, room, colour = "ink") {
    const most = Math.floor(room / 7);
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillText(text.length > most ? `${text.slice(0, most - 1)}…` : text, left, middle);
  }

  paint() {
    const ticks = this.x.ticks(Math.ceil(this.width / 130));
    this.box("paper", 0, 0, this.width, this.height);
    for (const ns of ticks) this.box("panel", Math.round(this.x(ns)), 0, 1, this.height);
    this.tracks.forEach((track, i) => {
      if (this.tops[i + 1] > this.scroll && this.tops[i] < this.scroll + this.height)
        this.paintTrack(track, this.tops[i] - this.scroll);
    });
    this.box("panel", 0, 0, this.width, AXIS);
    for (const ns of ticks)
      this.write(moment(ns, ticks[1] - ticks[0] || 1), this.x(ns) + 3, AXIS / 2, 200, "faint");
  }

  /**
   * @param {Track} track
   * @param {number} top
   */
  paintTrack(track, top) {
    const {starts, durations, rows} = this.events, [since, until] = this.x.domain();
    const scale = this.width / (until - since);
    this.box("rule", 0, top, this.width, 1);
    this.write(track.title, 4, top + TITLE / 2 + 1, this.width, "faint");
    if (track.lost) this.paintLoss(track.lost, top + TITLE, track.rows * ROW);
    // How far each row is painted, by faint and by selected events.
    const painted = new Float64Array(2 * track.rows).fill(-1);
    for (let event = track.first; event < track.end && starts[event] <= until; event++) {
      const end = (starts[event] + durations[event] - since) * scale;
      const layer = 2 * rows[event] + this.isSelected[event];
      if (end < 0 || (end <= painted[layer] && event !== this.chosen)) continue;
      const left = Math.max(0, (starts[event] - since) * scale);
      const right = Math.max(left + 1, Math.min(end, this.width));
      painted[layer] = right;
      this.paintEvent(event, left, top + TITLE + rows[event] * ROW, right - left);
    }
    this.paintCrowds(track, top + TITLE + track.rows * ROW);
  }

  /**
   * @param {number} event
   * @param {number} left
   * @param {number} top
   * @param {number} width
   */
  paintEvent(event, left, top, width) {
    const {events, pen} = this, isIdle = events.isIdle(event);
    const look = isIdle ? "wait" : events.value(event, "class") === "function" ? "call" : "scope";
    pen.globalAlpha = this.isSelected[event] ? 1 : 0.4;
    this.box(width < 2 && !isIdle ? "accent" : look, left, top,
      width > 3 ? width - 1 : width, ROW - 1);
    if (width > NARROWEST_LABEL) {
      const label = `${isIdle ? "waiting: " : ""}${events.value(event, "name")}`;
      this.write(`${label} ${events.length(event)}`, left + 3, top + ROW / 2, width - 4);
    }
    pen.globalAlpha = 1;
    if (event !== this.chosen) return;
    pen.strokeStyle = this.colours.ink;
    pen.lineWidth = 2;
    pen.strokeRect(left, top, width, ROW - 1);
  }

  /**
   * @param {{since: number, until: number}} lost
   * @param {number} top
   * @param {number} height
   */
  paintLoss({since, until}, top, height) {
    const left = Math.max(0, this.x(since)), right = Math.min(this.width, this.x(until));
    for (let x = left; x < right; x += 6) this.box("other", x, top, 2, height - 1);
    if (right - left < 70) return;
    this.box("paper", left + 4, top + 1, Math.min(right - left - 8, 150), ROW - 3);
    this.write("not kept: overwritten", left + 8, top + ROW / 2, right - left - 8);
  }

  /**
   * @param {Track} track
   * @param {number} top
   */
  paintCrowds(track, top) {
    const {crowds} = this.events.data, moments = amounts(crowds.moment);
    for (const crowd of track.crowds) {
      const left = Math.max(0, this.x(moments[crowd] * crowds.span));
      const right = Math.min(this.width, this.x((moments[crowd] + 1) * crowds.span));
      if (right > left) this.box("other", left, top + 1, Math.max(1, right - left), CROWD - 2);
    }
  }

  /**
   * What lies under a point of the canvas: an event, a number of events left out, or a loss.
   * @param {number} x
   * @param {number} y
   * @returns {{event?: number, crowd?: number, isLost?: boolean}}
   */
  at(x, y) {
    const {starts, durations, rows, data} = this.events;
    const i = this.tops.findIndex(top => top > y + this.scroll) - 1, track = this.tracks[i];
    if (!track || y < AXIS) return {};
    const row = Math.floor((y + this.scroll - this.tops[i] - TITLE) / ROW), ns = this.x.invert(x);
    if (row >= track.rows) {
      const crowd = track.crowds.find(
        one => amounts(data.crowds.moment)[one] === Math.floor(ns / data.crowds.span));
      return {crowd: crowd === undefined ? 0 : indexes(data.crowds.count)[crowd]};
    }
    let best, least = this.x.invert(x + 4) - ns;
    for (let event = track.first; event < track.end; event++) {
      const distance = Math.max(starts[event] - ns, ns - starts[event] - durations[event], 0);
      if (rows[event] === row && distance < least) [best, least] = [event, distance];
    }
    return {event: best, isLost: track.lost && ns >= track.lost.since && ns < track.lost.until};
  }
}
