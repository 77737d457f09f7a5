// What the command writes into the page, and the part of d3 that the page uses. Times are
// nanoseconds, and moments count from the start of the run.

/** Some numbers in the compressed block: see numbers.js. */
interface List { at: number; count: number }

type Unit = "text" | "stack" | "id" | "count" | "bytes" | "ns" | "flag";

interface KeyData {
  name: string;
  title: string | null;
  unit: Unit;
  /** Rows have it with any of these dimensions. */
  by: number;
  isSubject: boolean;
  /** Sorted, with null first. */
  values: (string | null)[];
  /** For each fact, an index into those. */
  facts: List;
  /** For each scope, that index plus 1; or 0 for the value of the scope or fact inside it. */
  scopes: List;
}

interface FigureData {
  name: string;
  title: string | null;
  unit: Unit;
  by: number;
  rule: "sum" | "least" | "most" | "total" | "bytes" | "threads" | "mean" | "percentile";
  permille: number;
  /** Those below are there for the rules that need them. */
  facts: List;
  byFunction: List;
  byParent: List;
  nested: List;
  relay: List;
  onlyBy: number;
  least: string;
  most: string;
}

interface Measure { name: string; title: string; unit: Unit }

/** A tree, with parents before their children. Places in it count from 1, and 0 is the root. */
interface FramesData { names: string[]; name: List; parent: List; isCall: List; leaves: List }

interface KeyedData {
  count: number;
  keys: KeyData[];
  dimensions: Record<string, number>;
  /** The dimensions that rows of functions always have. */
  withFunction: number;
  sharesTotal: boolean;
  /** A fact's innermost scope, a scope's next one, and a fact's thread: from 1, or 0 for none. */
  scope: List;
  outer: List;
  thread: List;
}

interface FactsData extends KeyedData {
  /** Null for facts that only fill the flame graph up to the whole of the time. */
  kind: string | null;
  option: string | null;
  noun: string;
  sort: string;
  figures: FigureData[];
  bins: { durations: List; lengths: List; pairs: List };
  frames: FramesData;
  measures: (Measure & { facts: List })[];
  /** If the facts are those of the history: each one's interval. */
  intervals?: { start: List; span: List };
  /** And what only the history lacks. */
  gaps?: string[];
}

interface EventsData {
  recorded: boolean;
  onlyTimed: boolean;
  facts: KeyedData;
  /** By thread, then by start. */
  fact: List;
  start: List;
  duration: List;
  state: List;
  crowds: { shorterThan: number; span: number; fact: List; moment: List; count: List };
  lost: { thread: number; since: number; until: number }[];
}

interface BreakdownLine {
  label: string; kind: number; ns: number; name?: string; calls?: number; estimated?: boolean;
}

interface Breakdown {
  name: string;
  program: string | null;
  thread: string;
  tid: number;
  threads: number;
  ns: number;
  atLeast: boolean;
  parts: number[];
  lines: BreakdownLine[];
  lineCount: number;
}

interface SummaryData {
  program: string;
  headline: string;
  command: string;
  host: string | null;
  startMs: number;
  elapsed: number;
  overhead: number;
  estimated: boolean;
  findings: { text: string; options: string | null }[];
  /** How to see past a wrapper that hides the call sites, or "". */
  hint: string;
  gaps: string[];
  kinds: string[];
  groups: Breakdown[];
  groupCount: number;
  unfinished: string[];
  unfinishedCount: number;
}

interface ProfileData {
  summary: SummaryData;
  tables: FactsData[];
  events: EventsData;
  omissions: string[];
  /** The kind of rows to open on, and the options that narrowed the export. */
  kind: string;
  options: string | null;
}

interface DiffData {
  program: string;
  verdict: string;
  notes: string[];
  old: { title: string; gaps: string[] };
  new: { title: string; gaps: string[] };
  run: { name: string; old: string; new: string; growth: string }[];
  columns: { title: string; unit: Unit }[];
  rows: DiffRow[];
  changed: number;
  unchanged: string;
  /** The measure of the flame graph that has the rows, if it does not open on that; else "". */
  width: string;
  /** One for each kind of rows, with the one to open on first. */
  graphs: DiffGraph[];
}

interface DiffGraph {
  frames: FramesData;
  /** This and a measure's lists have a number for each leaf. A change within noise is none. */
  totalChanged: List;
  measures: (Measure & { old: List; new: List; changed: List })[];
}

interface DiffRow {
  name: string;
  keys: string;
  cells: { values: string; growth: string; direction: number }[];
}

type Span = [number, number];

declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: string);
}

declare namespace d3 {
  interface Scale {
    (value: number): number;
    invert(position: number): number;
    domain(): number[];
    domain(ends: number[]): Scale;
    range(ends: number[]): Scale;
    ticks(count: number): number[];
  }
  interface Transform {
    k: number;
    rescaleX(scale: Scale): Scale;
    scale(factor: number): Transform;
    translate(x: number, y: number): Transform;
  }
  interface Selection {
    call(behaviour: Zoom | Brush): Selection;
  }
  interface Zoom {
    extent(corners: number[][]): Zoom;
    translateExtent(corners: number[][]): Zoom;
    scaleExtent(ends: number[]): Zoom;
    filter(accepts: () => boolean): Zoom;
    on(event: string, listener: () => void): Zoom;
    transform(target: Selection, transform: Transform): void;
    scaleBy(target: Selection, factor: number): void;
    translateBy(target: Selection, x: number, y: number): void;
  }
  interface Brush {
    extent(corners: number[][]): Brush;
    on(event: string, listener: () => void): Brush;
    move(target: Selection, ends: number[] | null): void;
  }
  const zoomIdentity: Transform;
  function select(element: Element): Selection;
  function scaleLinear(): Scale;
  function scaleSqrt(): Scale;
  function zoom(): Zoom;
  function zoomTransform(element: Element): Transform;
  function brushX(): Brush;
  function brushSelection(element: Element): number[] | null;
}
