// The answer: the findings, and where each thread's time went. Each leads to its evidence.
import {gaugeCell, h, legend, notice, numberCell, table} from "./dom.js";
import {exactly} from "./filter.js";
import {link, only} from "./selection.js";
import {count, counted, duration, parseAmount, share} from "./units.js";

/** @typedef {import("./selection.js").Change} Change */

/** By enum breakdown_kind. */
const LOOKS = ["code", "scope", "call", "wait", "queue", "queue", "other", "other"];
const WAITING = LOOKS.indexOf("wait"), OPEN_BREAKDOWNS = 3, FIRST_LINES = 8;

/**
 * The view that shows what some options of `cprof report` do.
 * @param {ProfileData} data
 * @param {string} options
 * @returns {Change}
 */
function viewOf(data, options) {
  const words = (options.match(/(?:'[^']*'|\\.|[^\s'\\])+/g) || [])
    .map(word => word.replace(/'([^']*)'|\\(.)/g, "$1$2"));
  /** @param {string} option */
  const all = option => words.filter((_, i) => words[i - 1] === option);
  const facts = data.tables.find(({option}) => option && words.includes(option));
  const by = [...all("--by"), ...all("--per")].flatMap(list => list.split(","));
  const where = [...all("--where"),
    ...all("--only").map(name => exactly(name.startsWith("@") ? "kind" : "name", name))];
  const ends = [...all("--since"), ...all("--until")].map(parseAmount);
  const span = ends.length === 2 && ends[0] < ends[1] ? ends : [];
  const measure = facts && facts.measures.find(({name}) => name !== "wall");
  if (words.includes("--tree")) return {view: "flame", width: measure && measure.name, where, span};
  if (!by.length && !facts && !where.length) return {view: "timeline", span};
  return {view: "table", rows: facts && facts.kind || "calls", by, per: words.includes("--per"),
    where, span, sort: all("--sort")[0] || ""};
}

/**
 * @param {Breakdown} breakdown
 * @param {BreakdownLine} line
 */
function lineRow(breakdown, line) {
  const where = breakdown.tid ? [`tid=${breakdown.tid}`] : [exactly("program", breakdown.program),
    ...breakdown.thread === "main" ? [] : [exactly("thread", breakdown.thread)]];
  const evidence = line.calls === undefined ?
    {view: "flame", width: "cpu", focus: line.name, where} :
    {view: "table", rows: "calls", by: ["site"],
      where: [...where, exactly("name", line.name || "")]};
  return h("tr", {},
    gaugeCell(share(line.ns, breakdown.ns), line.ns / breakdown.ns),
    numberCell(line.ns > 0 && (line.estimated ? "~" : "") + duration(line.ns)),
    numberCell(line.calls ? count(line.calls) : ""),
    h("td", {}, h("span", {class: `swatch ${LOOKS[line.kind]}`}),
      line.name ? link(only(evidence), {}, line.label) : line.label));
}

/**
 * @param {Breakdown} breakdown
 * @param {number} most
 * @returns {HTMLElement}
 */
function lineTable(breakdown, most) {
  const shown = breakdown.lines.slice(0, most), left = breakdown.lineCount - shown.length;
  const rest = breakdown.parts.reduce((sum, ns) => sum + ns) -
    shown.reduce((sum, line) => sum + line.ns, 0);
  const rows = shown.map(line => lineRow(breakdown, line)), words = `and ${count(left)} more`;
  const onclick = () => element.replaceWith(lineTable(breakdown, Infinity));
  if (left) {
    rows.push(h("tr", {}, gaugeCell(share(rest, breakdown.ns), rest / breakdown.ns),
      numberCell(duration(rest)), numberCell(""),
      h("td", {}, shown.length < breakdown.lines.length ? h("button", {onclick}, words) : words)));
  }
  const element = table(["share", "time", "calls"], ["what"], rows);
  return element;
}

/**
 * @param {SummaryData} summary
 * @param {Breakdown} breakdown
 * @param {boolean} open
 */
function breakdownSection(summary, breakdown, open) {
  const parts = [...breakdown.parts.entries()].filter(([, ns]) => ns > breakdown.ns / 500);
  return h("details", {class: "breakdown", open},
    h("summary", {}, h("b", {}, breakdown.name),
      `: ${breakdown.atLeast ? "at least " : ""}${duration(breakdown.ns)}`,
      breakdown.threads > 1 && " in all",
      h("div", {class: "parts"}, parts.map(([kind, ns]) =>
        h("span", {class: LOOKS[kind], style: `flex: ${ns} 0 0`}))),
      legend(parts.map(([kind, ns]) =>
        [LOOKS[kind], `${share(ns, breakdown.ns)} ${summary.kinds[kind]}`]))),
    lineTable(breakdown, FIRST_LINES));
}

/**
 * @param {string} title
 * @param {string} id
 * @param {string[]} sentences
 * @param {number} all how many there were
 */
export function sentenceList(title, id, sentences, all = sentences.length) {
  return sentences.length > 0 && h("section", {}, h("h2", {}, title),
    h("ul", {id}, sentences.map(text => h("li", {}, text)),
      all > sentences.length && h("li", {}, `and ${count(all - sentences.length)} more`)));
}

/** @param {ProfileData} data */
export function summaryView(data) {
  const {summary} = data, quiet = summary.groupCount - summary.groups.length;
  const findings = summary.findings.map(({text, options}) => h("li", {}, h("span", {}, text),
    link(only(viewOf(data, options || "")), {}, "See the evidence →")));
  return [
    data.options && notice("This summary is of the whole run. " +
      `The other views hold only what ${data.options} keeps.`),
    h("h2", {}, "Findings"),
    findings.length ? h("ul", {class: "findings", id: "findings"}, findings) :
      h("p", {class: "faint"}, "Nothing stands out."),
    summary.hint && h("p", {id: "hint"}, summary.hint),
    sentenceList("Unfinished calls", "unfinished", summary.unfinished, summary.unfinishedCount),
    h("h2", {}, "Where the time went"),
    ...summary.groups.map((breakdown, i) => breakdownSection(summary, breakdown,
      !i || (i < OPEN_BREAKDOWNS && breakdown.parts[WAITING] < 0.99 * breakdown.ns))),
    quiet > 0 && notice(`The accounts of ${counted(quiet, "quieter thread")} are left out here. ` +
      "The other views have their calls."),
    summary.estimated && h("p", {id: "estimates", class: "faint"},
      "~ marks a time that is estimated from a sample of the calls."),
    sentenceList("Gaps: what was not seen", "gaps", summary.gaps),
    h("p", {class: "faint"}, `Tracing added about ${duration(summary.overhead)}.`),
  ];
}
