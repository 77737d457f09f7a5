// The run from start to end, on which a span is selected.
import {byId, h, svg} from "./dom.js";
import {Cursor, figureOf} from "./facts.js";
import {amounts} from "./numbers.js";
import {go, link} from "./selection.js";
import {moment, parseAmount} from "./units.js";

/** @typedef {import("./selection.js").Selection} Selection */
/** @typedef {{start: number, end: number, ns: number}} Interval */

const HEIGHT = 40, AXIS = 14, PADDING = 20, TICK_PIXELS = 36;

/** The last interval can be so short that its load would dwarf the others'. */
const SHORTEST_NS = 2e8;

/**
 * The selection's time in each interval. Idle waits are left out, as they would fill them all.
 * @param {FactsData | undefined} facts
 * @param {Selection} selection
 * @param {number} elapsed
 */
function intervalsOf(facts, selection, elapsed) {
  const self = facts && figureOf(facts, "self_ns");
  if (!facts || !facts.intervals || !self) return [];
  const starts = amounts(facts.intervals.start), lengths = amounts(facts.intervals.span);
  const cursor =
    new Cursor(facts, {...selection, span: [], where: [...selection.where, "idle=false"]});
  /** @type {Map<number, Interval>} */
  const intervals = new Map();
  amounts(self.facts).forEach((ns, fact) => {
    const start = starts[fact];
    const interval =
      intervals.get(start) || {start, end: Math.min(start + lengths[fact], elapsed), ns: 0};
    if (cursor.reaches(fact)) interval.ns += ns;
    intervals.set(start, interval);
  });
  return [...intervals.values()].sort((a, b) => a.start - b.start);
}

/**
 * Selects the whole intervals that a span touches, since the history knows nothing finer.
 * @param {Interval[]} intervals
 * @param {number[]} span
 */
function choose(intervals, [since, until]) {
  const touched = intervals.filter(({start, end}) => start < until && end > since);
  const span = touched.length ?
    [touched[0].start, Math.max(...touched.map(({end}) => end))] : [since, until];
  go({span: since < until ? span : [], sight: [], event: 0, zoom: [], from: 0});
}

/**
 * @param {Interval[]} calls
 * @param {Interval[]} cpu
 * @param {d3.Scale} x
 * @param {number} width
 */
function chart(calls, cpu, x, width) {
  /** @param {Interval} interval */
  const load = ({start, end, ns}) => ns / Math.max(end - start, SHORTEST_NS);
  const y = d3.scaleLinear().domain([0, Math.max(1e-9, ...calls.map(load), ...cpu.map(load))])
    .range([HEIGHT, 2]);
  const ticks = x.ticks(Math.ceil(width / 110));
  return [
    ...calls.map(at => svg("rect", {class: "bar", x: x(at.start), y: y(load(at)),
      width: Math.max(1, x(at.end) - x(at.start) - 1), height: HEIGHT - y(load(at))})),
    svg("path", {class: "line",
      d: cpu.map(at => `M${x(at.start)},${y(load(at))}H${x(at.end)}`).join("")}),
    ...ticks.filter(ns => x(ns) < width - TICK_PIXELS).map(ns =>
      svg("text", {x: x(ns), y: HEIGHT + AXIS - 2}, moment(ns, ticks[1] || 1e9))),
  ];
}

/**
 * The span's ends as text, for the keyboard.
 * @param {Interval[]} intervals
 * @param {number[]} span
 */
function endFields(intervals, span) {
  return ["From", "to"].map((label, end) => {
    /** @param {{target: HTMLInputElement}} event */
    const onchange = ({target}) => {
      const ns = parseAmount(target.value.replace(/[\d.]\s*$/, "$&s"));
      choose(intervals, span.map((old, i) => i === end && !Number.isNaN(ns) ? ns : old));
    };
    return h("label", {}, `${label} `, h("input", {id: end ? "until" : "since", type: "search",
      value: `${Number((span[end] / 1e9).toFixed(3))}s`, onchange}));
  });
}

/**
 * @param {ProfileData} data
 * @param {Selection} selection
 */
export function historyView(data, selection) {
  const {elapsed} = data.summary;
  const [calls, cpu] = ["calls", "cpu"].map(kind => intervalsOf(
    data.tables.find(facts => facts.intervals && facts.kind === kind), selection, elapsed));
  const intervals = calls.length >= cpu.length ? calls : cpu;
  if (intervals.length < 2 && !selection.span.length) return null;
  const width = byId("view").clientWidth - PADDING;
  const whole = [0, elapsed];
  const x = d3.scaleLinear().domain(whole).range([0, width]);
  const handle = svg("g"), brush = d3.brushX().extent([[0, 0], [width, HEIGHT]]);
  d3.select(handle).call(brush);
  if (selection.span.length) brush.move(d3.select(handle), selection.span.map(ns => x(ns)));
  brush.on("end", () =>
    choose(intervals, (d3.brushSelection(handle) || [0, 0]).map(pixel => x.invert(pixel))));
  return h("div", {id: "history"},
    svg("svg", {width, height: HEIGHT + AXIS, role: "img", "aria-label": "The run's history"},
      chart(calls, cpu, x, width), handle),
    h("div", {class: "controls"},
      endFields(intervals, selection.span.length ? selection.span : whole),
      selection.span.length > 0 && link({span: [], sight: []}, {}, "The whole run"),
      h("span", {class: "faint"},
        "Bars: time in working calls. Lines: CPU time. Drag to select.")));
}
