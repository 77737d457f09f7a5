// Elements. Text only ever becomes a text node, so nothing in a profile can be markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | ((event: any) => void)>} Traits */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Traits} traits attributes, and listeners named as in "onclick"
 * @param {(Child | Child[])[]} children
 */
function fill(element, traits, children) {
  for (const [name, value] of Object.entries(traits)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== false) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Traits} traits
 * @param {(Child | Child[])[]} children
 */
export function h(tag, traits = {}, ...children) {
  return fill(document.createElement(tag), traits, children);
}

/**
 * @param {string} tag
 * @param {Traits} traits
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, traits = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), traits, children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Element} element
 * @param {(Child | Child[])[]} children
 */
export function setChildren(element, ...children) {
  element.textContent = "";
  fill(element, {}, children);
}

/** @param {(Child | Child[])[]} children */
export function notice(...children) {
  return h("p", {class: "notice"}, ...children);
}

/**
 * @param {string} id
 * @param {string} label
 * @param {[string, string][]} options values and their titles
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function menu(id, label, options, chosen, choose) {
  return h("label", {}, `${label} `, h("select", {id, onchange: e => choose(e.target.value)},
    options.map(([value, title]) => h("option", {value, selected: value === chosen}, title))));
}

/**
 * @param {string} id
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => void} set
 */
export function checkbox(id, label, checked, set) {
  return h("label", {},
    h("input", {id, type: "checkbox", checked, onchange: e => set(e.target.checked)}), ` ${label}`);
}

/** @param {[string, string][]} entries classes and what they mean */
export function legend(entries) {
  return h("div", {class: "legend"}, entries.map(([look, meaning]) =>
    h("span", {}, h("span", {class: `swatch ${look}`}), meaning)));
}

/** @param {Child} text */
export function numberCell(text) {
  return h("td", {class: "number"}, text);
}

/**
 * A figure, over a bar of its share.
 * @param {string} text
 * @param {number} fraction
 */
export function gaugeCell(text, fraction) {
  return h("td", {class: "number gauge", style: `--share: ${100 * fraction || 0}%`}, text);
}

/**
 * @param {string[]} numbers the titles of the leading columns
 * @param {string[]} texts and of the others
 * @param {HTMLElement[]} rows
 * @param {Traits} traits
 */
export function table(numbers, texts, rows, traits = {}) {
  return h("table", traits,
    h("thead", {}, h("tr", {}, numbers.map(title => h("th", {class: "number"}, title)),
      texts.map(title => h("th", {}, title)))),
    h("tbody", {}, rows));
}
