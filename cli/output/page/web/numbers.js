// The lists of numbers that document.c packs into the page.

let bytes = new Uint8Array(0);

/** @type {WeakMap<List, Float64Array | Int32Array>} */
const decoded = new WeakMap();

/** @param {string} base64 */
export async function unpackNumbers(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = /** @type {ReadableStream} */ (new Response(packed).body);
  const plain = stream.pipeThrough(new DecompressionStream("deflate"));
  bytes = new Uint8Array(await new Response(plain).arrayBuffer());
}

/**
 * @param {List} list
 * @param {Float64ArrayConstructor | Int32ArrayConstructor} Type
 */
function decode(list, Type) {
  const known = decoded.get(list);
  if (known) return known;
  const numbers = new Type(list.count), source = bytes;
  for (let i = 0, at = list.at; i < numbers.length; i++) {
    let number = 0, scale = 1;
    for (; source[at] > 127; scale *= 128) number += (source[at++] - 128) * scale;
    numbers[i] = number + source[at++] * scale;
  }
  decoded.set(list, numbers);
  return numbers;
}

/** @param {List} list */
export function amounts(list) {
  return /** @type {Float64Array} */ (decode(list, Float64Array));
}

/** @param {List} list */
export function indexes(list) {
  return /** @type {Int32Array} */ (decode(list, Int32Array));
}

/**
 * @param {number} count
 * @param {(index: number) => number} valueAt
 */
export function tabulate(count, valueAt) {
  const values = new Float64Array(count);
  for (let i = 0; i < count; i++) values[i] = valueAt(i);
  return values;
}

/**
 * The `most` items with the highest scores, in order. Equals keep theirs.
 * @param {number[]} items
 * @param {ArrayLike<number>} scores by item
 * @param {number} most
 */
export function highest(items, scores, most) {
  /** @type {(a: number, b: number) => number} */
  const order = (a, b) => scores[b] - scores[a] || a - b;
  /** @type {number[]} */
  let leaders = [];
  let bar = -Infinity;
  for (const item of items) {
    if (scores[item] > bar && leaders.push(item) > 4 * most) {
      leaders = leaders.sort(order).slice(0, most);
      bar = scores[leaders[most - 1]];
    }
  }
  return leaders.sort(order).slice(0, most);
}
