// How long the selected calls took, and the slowest of them. Both lead to the timeline.
import {h, notice, numberCell, table} from "./dom.js";
import {eventsOf} from "./events.js";
import {figureOf, tablesFor} from "./facts.js";
import {Figures} from "./figures.js";
import {highest} from "./numbers.js";
import {Rows} from "./rows.js";
import {link} from "./selection.js";
import {counted, duration, moment} from "./units.js";

/** @typedef {import("./selection.js").Selection} Selection */

const BARS_IN_A_DECADE = 3, BAR_PIXELS = 170, SLOWEST = 15, LONGEST_WAITS = 5;
const BRIEF = new Intl.NumberFormat("en-US", {notation: "compact"});

/**
 * 1, 2, 5, 10, 20, …
 * @param {number} bar
 */
function floorOf(bar) {
  return [1, 2, 5][bar % BARS_IN_A_DECADE] * 10 ** Math.floor(bar / BARS_IN_A_DECADE);
}

/** @param {{ns: number, count: number}[]} bins ascending */
function histogram(bins) {
  const counts = [0];
  for (const bin of bins) {
    while (floorOf(counts.length) <= bin.ns) counts.push(0);
    counts[counts.length - 1] += bin.count;
  }
  const first = counts.findIndex(Boolean);
  const height = d3.scaleSqrt().domain([0, Math.max(...counts)]).range([0, BAR_PIXELS]);
  return h("div", {class: "histogram", id: "histogram"}, counts.map((calls, bar) => {
    const ends = [floorOf(bar), floorOf(bar + 1)];
    const label = `${counted(calls, "call")} of ${ends.map(duration).join(" to ")}`;
    const hasTick = bar % BARS_IN_A_DECADE === 0 || counts.length - first < 7;
    const isMinor = counts.length - first > 18 && bar % (2 * BARS_IN_A_DECADE);
    const tick = hasTick &&
      h("span", {class: isMinor ? "tick minor" : "tick"}, duration(ends[0]).replace(".0", ""));
    if (!calls) return bar > first && h("span", {}, tick);
    return link({view: "timeline", bar: ends, event: 0, sight: []},
      {title: label, "aria-label": label}, h("span", {class: "count"}, BRIEF.format(calls)),
      h("span", {class: "call", style: `height: ${height(calls)}px`}), tick);
  }));
}

/**
 * @param {FactsData} facts
 * @param {Selection} selection
 * @param {() => Float64Array} kept the durations of the selected calls that are on the timeline
 */
function spread(facts, selection, kept) {
  const figures = new Figures(new Rows(facts, selection, [], true));
  if (!figures.column("timed")[0]) return [notice("No timed call is selected.")];
  const marks = ["min", "p50", "mean", "p90", "p99", "max"].flatMap(name => {
    const figure = figureOf(facts, name);
    return figure ? `${name} ${duration(figures.column(figure.name)[0])}` : [];
  });
  const isDated = !figureOf(facts, "p50");
  const bins = isDated ? [...kept().sort()].map(ns => ({ns, count: 1})) : figures.histogram(0);
  return [
    h("p", {id: "spread"}, `${counted(figures.column("calls")[0], "call")}: ${marks.join(", ")}`),
    isDated && notice("The history keeps no histograms, so for a span this one has only the " +
      `${counted(bins.length, "call")} on the timeline.`),
    bins.length > 0 && histogram(bins),
    bins.length > 0 && h("p", {class: "faint"}, "Heights go by the square root, so that rare " +
      "calls show. Choose a bar to find its calls on the timeline."),
  ];
}

/**
 * Calls, each of which leads to its place on the timeline.
 * @param {import("./events.js").Events} events
 * @param {number[]} list
 * @param {string} id
 * @param {number} chosen
 */
export function callTable(events, list, id, chosen = -1) {
  const rows = list.map(event => h("tr", {"aria-current": event === chosen},
    numberCell(events.length(event)), numberCell(moment(events.starts[event], 1e3)),
    h("td", {}, link({view: "timeline", event: event + 1, sight: []}, {}, events.phrase(event)),
      h("span", {class: "faint"}, ` in ${events.threadOf(events.facts[event])}`))));
  return table(["took", "began at"], ["call"], rows, {id});
}

/**
 * @param {ProfileData} data
 * @param {Selection} selection
 */
export function latencyView(data, selection) {
  const events = eventsOf(data), all = events.selected({...selection, bar: []});
  const [work, waits] = [SLOWEST, LONGEST_WAITS].map((most, isIdle) =>
    highest(all.filter(event => Number(events.isIdle(event)) === isIdle), events.durations, most));
  return [
    h("h2", {}, "How long calls took"),
    ...spread(tablesFor(data, selection)[0], selection,
      () => new Float64Array(all).map(event => events.durations[event])),
    ...work.length ? [h("h2", {}, "The slowest calls"), callTable(events, work, "slowest")] : [],
    ...waits.length ? [h("h2", {}, "The longest waits"), callTable(events, waits, "waits")] : [],
    !data.events.recorded && h("p", {class: "faint"},
      "Only the slowest calls of the whole run are kept singly. --timeline 16M keeps them all."),
  ];
}
