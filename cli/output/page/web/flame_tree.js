// The tree of a flame graph, and the questions that it answers.

export class Frame {
  /**
   * @param {Frame | null} parent
   * @param {string} name
   * @param {string} look its class in page.css
   */
  constructor(parent, name, look) {
    this.parent = parent;
    this.name = name;
    this.look = look;
    /** @type {Map<string, Frame> | null} By label. */
    this.children = null;
    this.self = 0;
    this.total = 0;
    /** In a comparison: the other run's total, and the part of the change that is no noise. */
    this.other = 0;
    this.moved = 0;
  }

  /** What tells it from its siblings. */
  get label() {
    return this.look === "wait" ? `waiting: ${this.name}` : this.name;
  }

  /**
   * Finds or adds a child.
   * @param {string} name
   * @param {string} look
   */
  child(name, look) {
    const label = look === "wait" ? `waiting: ${name}` : name;
    const children = this.children || (this.children = new Map());
    let child = children.get(label);
    if (!child) children.set(label, child = new Frame(this, name, look));
    return child;
  }

  /**
   * @param {number} amount of a stack that ends here
   * @param {number} other
   * @param {number} moved
   */
  add(amount, other = 0, moved = 0) {
    this.self += amount;
    for (let frame = /** @type {Frame | null} */ (this); frame; frame = frame.parent) {
      frame.total += amount;
      frame.other += other;
      frame.moved += moved;
    }
  }

  /** The labels that lead here from the root. */
  path() {
    const labels = [];
    for (let frame = /** @type {Frame} */ (this); frame.parent; frame = frame.parent)
      labels.push(frame.label);
    return labels.reverse();
  }

  /**
   * Visits this frame and those under it, except under one for which `visit` returns true.
   * @param {(frame: Frame) => boolean | void} visit
   */
  walk(visit) {
    /** @type {Frame[]} */
    const pending = [this];
    for (let frame; (frame = pending.pop());) {
      if (!visit(frame) && frame.children)
        for (const child of frame.children.values()) pending.push(child);
    }
  }
}

export function newRoot() {
  return new Frame(null, "all", "thread");
}

/**
 * The same stacks from their innermost frames outwards.
 * @param {Frame} root
 */
export function inverted(root) {
  const result = newRoot();
  root.walk(leaf => {
    if (!leaf.self) return;
    let place = result;
    for (let frame = leaf; frame.parent; frame = frame.parent)
      place = place.child(frame.name, frame.look);
    place.add(leaf.self);
  });
  return result;
}

/**
 * The total of the frames that pass a test, where a stack counts once.
 * @param {Frame} root
 * @param {(frame: Frame) => boolean} passes
 */
export function totalOf(root, passes) {
  let total = 0;
  root.walk(frame => {
    if (!frame.parent || !passes(frame)) return false;
    total += frame.total;
    return true;
  });
  return total;
}

/**
 * @param {Map<string, number>} sums
 * @param {string} name
 * @param {number} amount
 */
export function addTo(sums, name, amount) {
  sums.set(name, (sums.get(name) || 0) + amount);
}

/**
 * What each function has itself, in all of its frames.
 * @param {Frame} root
 */
export function selvesOf(root) {
  const selves = new Map();
  root.walk(frame => void (frame.self && addTo(selves, frame.name, frame.self)));
  return selves;
}

/**
 * A function's callers and callees. Where it recurses, those of its outermost frame.
 * @param {Frame} root
 * @param {string} name
 */
export function relatives(root, name) {
  const found = {total: 0, self: 0, callers: new Map(), callees: new Map()};
  root.walk(frame => {
    if (!frame.parent || frame.name !== name) return false;
    found.total += frame.total;
    frame.walk(inner => void (found.self += inner.name === name ? inner.self : 0));
    addTo(found.callers, frame.parent.name, frame.total);
    for (const child of frame.children ? frame.children.values() : [])
      addTo(found.callees, child.name, child.total);
    return true;
  });
  return found;
}
