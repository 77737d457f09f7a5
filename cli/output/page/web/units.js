// Numbers as people read and type them, in the command's own style.

/** @type {Record<string, number>} */
const SCALES = {
  "": 1, ns: 1, us: 1e3, "µs": 1e3, ms: 1e6, s: 1e9, min: 60e9, h: 3600e9,
  b: 1, k: 2 ** 10, m: 2 ** 20, g: 2 ** 30,
};
const GROUPED = new Intl.NumberFormat("en-US");

/** @param {number} number */
export function count(number) {
  return GROUPED.format(number);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * @param {number} number
 * @param {string[]} units each a thousand of the last
 */
function scaled(number, units) {
  let unit = 0;
  while (unit < units.length - 1 && number >= 999.5 * 1000 ** unit) unit++;
  const tenths = Math.round(number * 10 / 1000 ** unit);
  const whole = Math.round(number / 1000 ** unit);
  return (unit && tenths < 1000 ? (tenths / 10).toFixed(1) : whole) + units[unit];
}

/** @param {number} ns */
export function duration(ns) {
  return scaled(ns, ["ns", "us", "ms", "s"]);
}

/**
 * @param {number} number
 * @param {Unit} unit
 */
export function amount(number, unit) {
  if (unit === "ns") return duration(number);
  return unit === "bytes" ? scaled(number, ["B", "kB", "MB", "GB", "TB", "PB"]) : count(number);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function share(part, whole) {
  const percent = whole ? 100 * part / whole : 0;
  return `${percent.toFixed(percent < 9.95 ? 1 : 0)}%`;
}

/**
 * A moment of the run, exact enough to tell it from one that is `step` later.
 * @param {number} ns
 * @param {number} step
 */
export function moment(ns, step) {
  const unit = Math.max(ns, step) >= 1e9 ? "s" : "ms";
  const digits = Math.ceil(Math.log10(SCALES[unit] / Math.max(step, 1)) - 1e-9);
  return (ns / SCALES[unit]).toFixed(Math.max(0, digits)) + unit;
}

/**
 * "10ms", "4K" or "100" as a number; NaN if it is none.
 * @param {string} text
 */
export function parseAmount(text) {
  const match = /^(\d+\.?\d*|\.\d+)\s*([a-zµ]*)$/.exec(text.trim().toLowerCase());
  return match ? Number(match[1]) * SCALES[match[2].replace(/^([kmg])i?b$/, "$1")] : NaN;
}
