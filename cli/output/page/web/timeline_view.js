// Each thread's calls along the run, with one of them among its neighbours.
import {byId, h, notice} from "./dom.js";
import {eventsOf} from "./events.js";
import {valueOf} from "./facts.js";
import {callTable} from "./latency_view.js";
import {amounts, highest} from "./numbers.js";
import {amend, go, link} from "./selection.js";
import {TimelineCanvas} from "./timeline_canvas.js";
import {count, counted, duration, moment} from "./units.js";

/** @typedef {import("./events.js").Events} Events */
/** @typedef {import("./selection.js").Selection} Selection */

const NEIGHBOURS = 4, SHORTEST_SIGHT_NS = 200, BORDERS = 2, SCROLL_BAR = 15;

/**
 * The tracks that have something selected, by rank if there are ranks.
 * @param {Events} events
 * @param {Selection} selection
 * @param {number} chosen
 */
function tracksFor(events, selection, chosen) {
  const shown = new Set(chosen < 0 ? [] : [events.trackOf(events.facts[chosen])]);
  events.verdicts(selection).forEach((isOn, fact) => isOn && shown.add(events.trackOf(fact)));
  /** @param {import("./events.js").Track} track */
  const rankOf = track => Number(valueOf(events.data.facts, "rank", track.fact));
  return [...events.tracks.values()].filter(track => shown.has(track))
    .sort((a, b) => rankOf(a) - rankOf(b));
}

/**
 * @param {Events} events
 * @param {Selection} selection
 * @param {number} chosen
 * @param {number} elapsed
 */
function firstSight({starts, durations}, selection, chosen, elapsed) {
  if (selection.sight.length) return selection.sight;
  if (chosen < 0) return selection.span.length ? selection.span : [0, elapsed];
  const margin = Math.max(1.5 * durations[chosen], 10 * SHORTEST_SIGHT_NS);
  return [Math.max(0, starts[chosen] - margin),
    Math.min(elapsed, starts[chosen] + durations[chosen] + margin)];
}

/**
 * The wheel alone does, and so does one finger.
 * @param {Event} event
 */
function scrollsTracks(event) {
  if (event instanceof WheelEvent) return !event.ctrlKey;
  return event.type === "touchstart" && /** @type {TouchEvent} */ (event).touches.length < 2;
}

/**
 * Lets the reader zoom and pan. Returns the buttons that do the same.
 * @param {TimelineCanvas} canvas
 * @param {number[]} sight
 * @param {number} elapsed
 */
function addZoom(canvas, [since, until], elapsed) {
  const {element, width} = canvas, target = d3.select(element), corners = [[0, 0], [width, 1]];
  const whole = d3.scaleLinear().domain([0, elapsed]).range([0, width]);
  const zoom = d3.zoom().extent(corners).translateExtent(corners)
    .scaleExtent([1, Math.max(1, elapsed / SHORTEST_SIGHT_NS)])
    .filter(() => !scrollsTracks(/** @type {Event} */ (window.event)))
    .on("zoom", () => {
      canvas.x = d3.zoomTransform(element).rescaleX(whole);
      canvas.paint();
    });
  target.call(zoom);
  zoom.transform(target,
    d3.zoomIdentity.scale(elapsed / (until - since)).translate(-whole(since), 0));
  zoom.on("end", () => element.isConnected && amend({sight: canvas.x.domain()}));
  /** @param {number} way */
  const pan = way => zoom.translateBy(target, way * width / 4 / d3.zoomTransform(element).k, 0);
  /** @type {[string, string, string, () => void][]} */
  const moves = [
    ["+", "+", "Zoom in", () => zoom.scaleBy(target, 2)],
    ["-", "−", "Zoom out", () => zoom.scaleBy(target, 0.5)],
    ["ArrowLeft", "←", "Earlier", () => pan(1)],
    ["ArrowRight", "→", "Later", () => pan(-1)],
    ["0", "All", "The whole run", () => zoom.transform(target, d3.zoomIdentity)],
  ];
  element.onkeydown = ({key}) => moves.forEach(move => move[0] === key && move[3]());
  return moves.map(([, text, title, onclick]) =>
    h("button", {title, "aria-label": title, onclick}, text));
}

/**
 * @param {Events} events
 * @param {number} event
 */
function sentence(events, event) {
  return `${events.length(event)} at ${moment(events.starts[event], 1e3)}: ${events.phrase(event)}`;
}

/**
 * @param {TimelineCanvas} canvas
 * @param {HTMLElement} readout
 */
function addPointing(canvas, readout) {
  const {element, events} = canvas, usual = readout.textContent;
  element.onpointermove = ({offsetX, offsetY}) => {
    const {event, crowd, isLost} = canvas.at(offsetX, offsetY);
    readout.textContent = event !== undefined ? sentence(events, event) :
      crowd ? `${counted(crowd, "short call")}, left out of this page` :
        isLost ? "Not kept: these calls were overwritten" : usual;
  };
  element.onclick = ({offsetX, offsetY}) => {
    const {event} = canvas.at(offsetX, offsetY);
    if (event !== undefined) go({event: event + 1, sight: canvas.x.domain()});
  };
}

/**
 * The canvas, in a box that scrolls through all of the tracks.
 * @param {TimelineCanvas} canvas
 * @param {number} scroll
 */
function scroller(canvas, scroll) {
  Object.assign(canvas.element, {id: "timeline", tabIndex: 0});
  canvas.element.setAttribute("aria-label", "Timeline of " +
    canvas.tracks.slice(0, 20).map(({title}) => title).join("; "));
  const onscroll = () => {
    canvas.scroll = port.scrollTop;
    canvas.paint();
  };
  const port = h("div", {class: "tracks", id: "tracks", onscroll, "data-scroll": scroll,
    style: `height: ${canvas.height + BORDERS}px`},
  h("div", {style: `height: ${canvas.fullHeight}px`}, canvas.element));
  return port;
}

/**
 * What the timeline lacks.
 * @param {EventsData} data
 */
function caveats({recorded, onlyTimed, crowds, lost}) {
  const omitted = amounts(crowds.count).reduce((sum, calls) => sum + calls, 0);
  return h("div", {id: "caveats"},
    !recorded && notice("This run has no timeline, so only its slowest and unfinished calls are " +
      "here. Record one with cprof run --timeline 16M."),
    recorded && onlyTimed && notice("Only the sample of calls that was timed is here."),
    omitted > 0 && notice(`${count(omitted)} short calls are left out, to keep this page quick. ` +
      "A thin band under each track shows when they were made. Every recorded call of " +
      `${duration(crowds.shorterThan)} or more is here. An export for Perfetto has them all.`),
    lost.length > 0 && notice(`Not kept: the earliest calls of ${counted(lost.length, "thread")} ` +
      `were overwritten, up to ${moment(Math.max(...lost.map(({until}) => until)), 1e5)}. ` +
      "That time is striped. A larger --timeline keeps more."));
}

/**
 * Buttons that step through the selected calls, from the slowest.
 * @param {Events} events
 * @param {number[]} selected
 * @param {number} chosen
 */
function steppers({durations}, selected, chosen) {
  /** @type {(a: number, b: number) => boolean} */
  const precedes = (a, b) =>
    durations[a] > durations[b] || (durations[a] === durations[b] && a < b);
  let slower = -1, quicker = -1;
  for (const event of selected) {
    if (chosen < 0 || precedes(chosen, event)) {
      if (quicker < 0 || precedes(event, quicker)) quicker = event;
    } else if (event !== chosen && (slower < 0 || precedes(slower, event))) {
      slower = event;
    }
  }
  /** @type {(id: string, text: string, event: number) => HTMLElement} */
  const button = (id, text, event) =>
    h("button", {id, disabled: event < 0, onclick: () => go({event: event + 1, sight: []})}, text);
  return [button("slower", "Slower call", slower),
    button("quicker", chosen < 0 ? "Slowest call" : "Next slowest", quicker)];
}

/**
 * @param {Events} events
 * @param {number} chosen
 */
function neighbours(events, chosen) {
  const {first, end, title} = events.trackOf(events.facts[chosen]), list = [];
  for (let event = chosen - NEIGHBOURS; event <= chosen + NEIGHBOURS; event++)
    if (event >= first && event < end) list.push(event);
  return [h("h2", {}, `Before and after it in ${title}`),
    callTable(events, list, "neighbours", chosen)];
}

/**
 * @param {ProfileData} data
 * @param {Selection} selection
 */
export function timelineView(data, selection) {
  const events = eventsOf(data), selected = events.selected(selection);
  const [ofBar = -1] = selection.bar.length ? highest(selected, events.durations, 1) : [];
  const chosen = selection.event && selection.event <= events.facts.length ?
    selection.event - 1 : ofBar;
  const bar = selection.bar.length > 0 && link({bar: []}, {class: "chip", id: "bar"},
    `${count(selected.length)} kept of ${selection.bar.map(duration).join(" to ")} ×`);
  const tracks = tracksFor(events, selection, chosen), elapsed = data.summary.elapsed || 1;
  if (!tracks.length) return [caveats(data.events), notice("No call that was kept is selected.")];
  const width = byId("view").clientWidth - BORDERS - SCROLL_BAR;
  const canvas = new TimelineCanvas(events, tracks, selected, width);
  canvas.chosen = chosen;
  const readout = h("p", {id: "readout"}, chosen < 0 ?
    "Drag to pan, and turn the wheel with Ctrl to zoom; or use two fingers." :
    sentence(events, chosen));
  addPointing(canvas, readout);
  const jumps = chosen >= 0 && !selection.sight.length;
  return [
    h("div", {class: "controls tight"},
      addZoom(canvas, firstSight(events, selection, chosen, elapsed), elapsed),
      steppers(events, selected, chosen), bar),
    readout,
    scroller(canvas, jumps ? canvas.scrollFor(events.trackOf(events.facts[chosen])) : -1),
    caveats(data.events),
    ...chosen < 0 ? [] : neighbours(events, chosen),
  ];
}
