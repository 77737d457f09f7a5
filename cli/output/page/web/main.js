// Reads the data, and draws the view that the address names.
import {changesView, diffFlameView} from "./diff_view.js";
import {byId, h, notice, setChildren} from "./dom.js";
import {conditionsOf, isFigure, learnFigures, tablesFor} from "./facts.js";
import {flameView} from "./flame_view.js";
import {latencyView} from "./latency_view.js";
import {unpackNumbers} from "./numbers.js";
import {current, follow, link} from "./selection.js";
import {selectionView} from "./selection_view.js";
import {summaryView} from "./summary_view.js";
import {tableView} from "./table_view.js";
import {timelineView} from "./timeline_view.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {(selection: import("./selection.js").Selection) => Child[]} Drawer */
/** @typedef {{name: string, title: string, draw: Drawer, bar?: Drawer}} View */

/**
 * @param {ProfileData} data
 * @returns {View[]}
 */
function profileViews(data) {
  const {program, headline, host, startMs} = data.summary;
  const started = `Started ${new Date(startMs).toLocaleString()}${host ? ` on ${host}` : ""}.`;
  byId("title").textContent = program;
  byId("headline").textContent = `${headline.replace(/^cprof: /, "").trim()}. ${started}`;
  learnFigures(data.tables);
  const notes = () => data.omissions.map(text => notice(text))
    .concat(data.options ? [notice(`This page holds only what ${data.options} keeps.`)] : []);
  /** @type {Drawer} */
  const bar = selection => [...selectionView(data, selection), ...notes(),
    selection.view !== "table" && conditionsOf(selection).some(({key}) => isFigure(key)) &&
      notice("Conditions on figures narrow only the table."),
    ...tablesFor(data, selection).flatMap(facts => facts.gaps || []).map(text => notice(text))];
  return [
    {name: "", title: "Summary", draw: () => summaryView(data)},
    {name: "flame", title: "Flame graph", draw: selection => flameView(data, selection), bar},
    {name: "table", title: "Table", draw: selection => tableView(data, selection), bar},
    {name: "latency", title: "Latency", draw: selection => latencyView(data, selection), bar},
    {name: "timeline", title: "Timeline", draw: selection => timelineView(data, selection), bar},
  ];
}

/**
 * @param {DiffData} diff
 * @returns {View[]}
 */
function diffViews(diff) {
  byId("title").textContent = `${diff.program}: old against new`;
  setChildren(byId("headline"), `Old: ${diff.old.title}`, h("br"), `New: ${diff.new.title}`);
  return [
    {name: "", title: "Changes", draw: selection => changesView(diff, selection)},
    {name: "flame", title: "Flame graph", draw: selection => diffFlameView(diff, selection)},
  ];
}

/** Notes the focus and how far things are scrolled. Returns what puts them back after drawing. */
function keepPlace() {
  const active = document.activeElement || document.body, heir = active.closest("[data-heir]");
  const focus = heir ? heir.getAttribute("data-heir") : active.id, pageTop = scrollY;
  const ports = "#rows-port, #flame-port, #tracks";
  const scrolls = new Map([...document.querySelectorAll(ports)].map(
    port => [port.id, [port.scrollLeft, port.scrollTop]]));
  return () => {
    for (const port of document.querySelectorAll(ports)) {
      const [left, top] = scrolls.get(port.id) || [0, 0];
      const wanted = Number(port.getAttribute("data-scroll") || -1);
      if (left || top || wanted > 0) port.scrollTo(left, wanted < 0 ? top : wanted);
    }
    if (pageTop) scrollTo(0, pageTop);
    if (!active.isConnected) (focus && byId(focus) || byId("view")).focus({preventScroll: true});
  };
}

/** @param {View[]} views */
function draw(views) {
  const selection = current(), view = views.find(({name}) => name === selection.view) || views[0];
  const isNew = byId("view").dataset.view !== view.name, putBack = keepPlace();
  const bar = view.bar ? view.bar(selection) : [], body = view.draw(selection);
  setChildren(byId("views"), views.map(({name, title}) => link({view: name},
    {id: `view-${name}`, "aria-current": name === view.name && "page"}, title)));
  setChildren(byId("selection"), bar);
  setChildren(byId("view"), body);
  byId("view").dataset.view = view.name;
  document.title = `${byId("title").textContent}: ${view.title} - cprof`;
  putBack();
  if (isNew && scrollY) scrollTo(0, 0);
}

/** @param {() => void} redraw for what is painted in the theme's colours, or to a width */
function followLooks(redraw) {
  const dark = matchMedia("(prefers-color-scheme: dark)"), {dataset} = document.documentElement;
  byId("theme").onclick = () => {
    dataset.theme = (dataset.theme ? dataset.theme === "dark" : dark.matches) ? "light" : "dark";
    redraw();
  };
  dark.addEventListener("change", redraw);
  // A phone's keyboard changes the height alone, and must not cost the field its text.
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) redraw();
    width = innerWidth;
  });
}

async function start() {
  const data = JSON.parse(byId("data").textContent || "");
  await unpackNumbers(byId("numbers").textContent || "");
  const views = data.diff ? diffViews(data.diff) : profileViews(data);
  follow(() => draw(views));
  followLooks(() => draw(views));
}

start().catch(error => {
  setChildren(byId("view"), notice(`This page cannot be shown here: ${error}`));
  throw error;
});
