// Conditions, in the words of --where.
import {parseAmount} from "./units.js";

/** @typedef {{key: string, sign: string, operand: string}} Condition */

/** @type {Record<string, string>} */
const SYNONYMS = {function: "name", error: "errno", process: "pid", lib: "library"};
const FLAGS = ["idle", "estimated"];

/**
 * @param {string} text
 * @returns {Condition | null}
 */
export function parseCondition(text) {
  const match = /^\s*(\w+)\s*(==|=|!=|>=|>|<=|<)[ \t]*(.*?)[ \t]*$/s.exec(text);
  if (!match) return null;
  const word = match[1].toLowerCase();
  const key = Object.keys(SYNONYMS).includes(word) ? SYNONYMS[word] : word;
  const typed = FLAGS.includes(key) ? match[3].toLowerCase() : match[3];
  const operand = key === "errno" && typed !== "null" ? typed.toUpperCase() : typed;
  return {key, sign: match[2] === "==" ? "=" : match[2], operand};
}

/** @param {string} text */
export function escapeGlob(text) {
  return text.replace(/[\\*?[]|[+@!](?=\()/g, "\\$&").replace(/^[ \t=]|[ \t]$/g, "[$&]");
}

/**
 * The condition that keeps one value of a key.
 * @param {string} key
 * @param {string | null} value
 */
export function exactly(key, value) {
  // Bytes that are not UTF-8 come spelled out, and the command would not match that spelling.
  const glob = value === null ? "null" : escapeGlob(value).replace(/(\\\\x[0-9a-f]{2})+/g, "*");
  return `${key}=${glob}`;
}

/**
 * @param {string} glob as fnmatch(3) takes it, with groups such as +(a|b)
 * @returns {string}
 */
function sourceOf(glob) {
  const parts = /\\(.)|\[([!^]?)(\]?[^\]]*)\]|([?*+@])\(([^()]*)\)|(.)/gs;
  /** @param {string} text */
  const plain = text => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return glob.replace(parts, (_, escaped, not, set, times, group, one) => {
    if (set !== undefined) return `[${not && "^"}${set.replace(/[\]\\]/g, "\\$&")}]`;
    if (times) return `(?:${group.split("|").map(sourceOf).join("|")})${times.replace("@", "")}`;
    return one === "*" ? ".*" : one === "?" ? "." : plain(escaped || one);
  });
}

/**
 * @param {string} glob
 * @returns {(text: string | null) => boolean}
 */
function globTest(glob) {
  let pattern = /$^./;
  try {
    pattern = new RegExp(`^${sourceOf(glob)}$`, "s");
  } catch (error) {
    // A range that runs backwards matches nothing.
  }
  return text => text === null ? !glob || glob === "null" : text === glob || pattern.test(text);
}

/**
 * Whether a condition holds for a value, which for a figure is its digits.
 * @param {Condition} condition
 * @param {Unit} unit
 * @returns {(text: string | null) => boolean}
 */
export function testOf({sign, operand}, unit) {
  if (sign !== "=" && sign !== "!=") {
    const bound = parseAmount(operand);
    return text => text !== null && (Number(text) === bound ? sign.endsWith("=") :
      sign.startsWith(">") ? Number(text) > bound : Number(text) < bound);
  }
  const matches = globTest(operand);
  /** @param {string} frame */
  const matchesFrame = frame => matches(frame.replace(/ \([^()]*:\d+\)$/, ""));
  return text => (sign === "=") ===
    (unit === "stack" && text ? text.split(" < ").some(matchesFrame) : matches(text));
}

/** @param {string} word */
export function shellWord(word) {
  return /^[\w+.,/:@%=-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`;
}
