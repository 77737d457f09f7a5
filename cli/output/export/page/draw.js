// What every view draws with. Names reach the page only as textContent or canvas text.
"use strict";

const $ = (selector) => document.querySelector(selector);
const BLOCK_HEIGHT = 20;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function scaled(value, units) {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  const digits = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(digits)} ${units[unit]}`;
}

const formats = {
  text: String,
  id: String,
  date: (ms) => new Date(ms).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
  count: new Intl.NumberFormat("en-US").format,
  time: (ns, estimated) => (estimated ? "~" : "") + scaled(ns, ["ns", "µs", "ms", "s"]),
  bytes: (bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB"]),
};

function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

// Sizes and clears a canvas. The pen works in CSS pixels.
function penFor(canvas, height) {
  const width = canvas.clientWidth;
  canvas.style.height = `${height}px`;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return Object.assign(pen, {
    width,
    ink: themeValue("--ink"),
    faint: themeValue("--faint"),
    rule: themeValue("--rule"),
    tone: `${themeValue("--block-colour")}, ${themeValue("--block-light")}`,
  });
}

const GROUP_HUES = new Map([
  ["@file", 28], ["@stdio", 48], ["@memory", 135], ["@net", 180], ["@lock", 350],
  ["@wait", 215], ["@process", 280],
]);

// One colour for each group, library or domain; grey without one.
function kindColour(pen, kind) {
  if (!kind) return pen.rule;
  const hashed = () => [...kind].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 7);
  return `hsl(${GROUP_HUES.get(kind) ?? hashed()}, ${pen.tone})`;
}

function drawClipped(pen, text, x, y, width) {
  pen.save();
  pen.beginPath();
  pen.rect(x, y, width - 3, BLOCK_HEIGHT);
  pen.clip();
  pen.fillStyle = pen.ink;
  pen.fillText(text, x + 4, y + BLOCK_HEIGHT / 2);
  pen.restore();
}

function drawBlock(pen, colour, text, x, y, width) {
  pen.fillStyle = colour;
  pen.fillRect(x, y, Math.max(width - (width > 3 ? 1 : 0), 1), BLOCK_HEIGHT - 1);
  if (width > 24) drawClipped(pen, text, x, y, width);
}

// The block under the pointer, among the {x, y, width} that a view drew.
function blockAt(blocks, { offsetX, offsetY }) {
  return blocks.find(({ x, y, width }) =>
    offsetY >= y && offsetY < y + BLOCK_HEIGHT && offsetX >= x && offsetX <= x + Math.max(width, 2));
}

// describe(event) gives the lines to show beside the pointer, or nothing.
function addTip(target, describe) {
  const tip = $("#tip");
  target.addEventListener("pointerleave", () => (tip.hidden = true));
  target.addEventListener("pointermove", (event) => {
    const lines = describe(event);
    tip.hidden = !lines;
    if (!lines) return;
    tip.textContent = lines.join("\n");
    tip.style.left = "0";
    const fit = (at, size, room) => `${Math.max(0, at + size + 30 > room ? at - size - 8 : at + 14)}px`;
    tip.style.top = fit(event.clientY, tip.offsetHeight, innerHeight);
    tip.style.left = fit(event.clientX, tip.offsetWidth, innerWidth);
  });
}
