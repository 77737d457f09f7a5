// The answer: the findings, and where each thread's time went. Each leads to its evidence.
import {gaugeCell, h, legend, notice, numberCell, table} from "./dom.js";
import {exactly} from "./filter.js";
import {link, only} from "./selection.js";
import {count, counted, duration, parseAmount, share} from "./units.js";

/** @typedef {import("./selection.js").Change} Change */

/** By enum ledger_kind. */
const LOOKS = ["code", "scope", "call", "wait", "queue", "queue", "other", "other"];
const WAITING = LOOKS.indexOf("wait"), OPEN_LEDGERS = 3, FIRST_LINES = 8;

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
 * @param {Ledger} ledger
 * @param {LedgerLine} line
 */
function lineRow(ledger, line) {
  const where = ledger.tid ? [`tid=${ledger.tid}`] : [exactly("program", ledger.program),
    ...ledger.thread === "main" ? [] : [exactly("thread", ledger.thread)]];
  const evidence = line.calls === undefined ?
    {view: "flame", width: "cpu", focus: line.name, where} :
    {view: "table", rows: "calls", by: ["site"],
      where: [...where, exactly("name", line.name || "")]};
  return h("tr", {},
    gaugeCell(share(line.ns, ledger.ns), line.ns / ledger.ns),
    numberCell(line.ns > 0 && (line.estimated ? "~" : "") + duration(line.ns)),
    numberCell(line.calls ? count(line.calls) : ""),
    h("td", {}, h("span", {class: `swatch ${LOOKS[line.kind]}`}),
      line.name ? link(only(evidence), {}, line.label) : line.label));
}

/**
 * @param {Ledger} ledger
 * @param {number} most
 * @returns {HTMLElement}
 */
function lineTable(ledger, most) {
  const shown = ledger.lines.slice(0, most), left = ledger.lineCount - shown.length;
  const rest = ledger.parts.reduce((sum, ns) => sum + ns) -
    shown.reduce((sum, line) => sum + line.ns, 0);
  const rows = shown.map(line => lineRow(ledger, line)), words = `and ${count(left)} more`;
  const onclick = () => element.replaceWith(lineTable(ledger, Infinity));
  if (left) {
    rows.push(h("tr", {}, gaugeCell(share(rest, ledger.ns), rest / ledger.ns),
      numberCell(duration(rest)), numberCell(""),
      h("td", {}, shown.length < ledger.lines.length ? h("button", {onclick}, words) : words)));
  }
  const element = table(["share", "time", "calls"], ["what"], rows);
  return element;
}

/**
 * @param {SummaryData} summary
 * @param {Ledger} ledger
 * @param {boolean} open
 */
function ledgerSection(summary, ledger, open) {
  const parts = [...ledger.parts.entries()].filter(([, ns]) => ns > ledger.ns / 500);
  return h("details", {class: "ledger", open},
    h("summary", {}, h("b", {}, ledger.name),
      `: ${ledger.atLeast ? "at least " : ""}${duration(ledger.ns)}`,
      ledger.threads > 1 && " in all",
      h("div", {class: "parts"}, parts.map(([kind, ns]) =>
        h("span", {class: LOOKS[kind], style: `flex: ${ns} 0 0`}))),
      legend(parts.map(([kind, ns]) =>
        [LOOKS[kind], `${share(ns, ledger.ns)} ${summary.kinds[kind]}`]))),
    lineTable(ledger, FIRST_LINES));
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
    sentenceList("Unfinished calls", "unfinished", summary.unfinished, summary.unfinishedCount),
    h("h2", {}, "Where the time went"),
    ...summary.groups.map((ledger, i) => ledgerSection(summary, ledger,
      !i || (i < OPEN_LEDGERS && ledger.parts[WAITING] < 0.99 * ledger.ns))),
    quiet > 0 && notice(`The accounts of ${counted(quiet, "quieter thread")} are left out here. ` +
      "The other views have their calls."),
    summary.estimated && h("p", {id: "estimates", class: "faint"},
      "~ marks a time that is estimated from a sample of the calls."),
    sentenceList("Gaps: what was not seen", "gaps", summary.gaps),
    h("p", {class: "faint"}, `Tracing added about ${duration(summary.overhead)}.`),
  ];
}
