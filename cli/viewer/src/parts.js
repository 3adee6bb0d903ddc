// The pieces that pages share: cells, headings, controls and notices.

import { isAbandoned } from "./api.js";
import { fill, h, link } from "./dom.js";
import { keyOf, tick } from "./state.js";
import { when } from "./time.js";
import { isRef } from "./world.js";

/** @import { Child } from "./dom.js" */
/** @import { Cell, Ref } from "./types.js" */

const whole = new Intl.NumberFormat("en");
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} value */
export function figure(value) {
  if (value && Math.abs(value) < 1e-4) return value.toExponential(1);
  return Math.abs(value) >= 1000 ? whole.format(Math.round(value)) : rounded.format(value);
}

/** @param {number} value */
export const compact = (value) => (Math.abs(value) < 10_000 ? figure(value) : short.format(value));

/**
 * @param {number} count
 * @param {string} one
 */
export const counted = (count, one, many = `${one}s`) => `${figure(count)} ${count === 1 ? one : many}`;

/** @param {string} id A domain's children have ids of 19 digits, which differ at the end. */
export const brief = (id) => id.replace(/^\d{12,}(\d{5})$/, "…$1");

/** @param {Ref} who */
export const nameOf = (who) => who.label ?? `${who.type} ${brief(who.id)}`;

/**
 * A cell as plain text. An int may be a year or an id, so it gets no commas.
 * @param {Cell} cell
 */
export function plain(cell) {
  if (isRef(cell)) return nameOf(cell);
  return typeof cell === "number" && !Number.isInteger(cell) ? figure(cell) : String(cell ?? "none");
}

/** @param {Ref} who */
export const lifeLink = (who) =>
  link("life", { who: keyOf(who) }, { class: "who", title: `${who.type} ${who.id}` }, nameOf(who));

/**
 * A cell as a link if it is a reference, and as a date if it is a tick.
 * @param {Cell} cell
 * @returns {Node}
 */
export function shown(cell, isTick = false) {
  if (isRef(cell)) return lifeLink(cell);
  if (cell === null || (isTick && cell === "eschaton")) return h("span", "faint", plain(cell));
  if (isTick && typeof cell === "number") return h("time", { title: `tick ${cell}` }, when(cell));
  return document.createTextNode(plain(cell));
}

/**
 * The same in a row without headings, where a number says nothing without the name of its column.
 * @param {Cell} cell
 * @param {string | undefined} column
 */
export const captioned = (cell, column) =>
  typeof cell === "number" && column && column !== "value"
    ? h("span", "", h("small", "", column), "\u00a0", plain(cell))
    : shown(cell);

/**
 * @param {Node[]} parts
 * @param {string} between
 */
export const joined = (parts, between = " · ") => parts.flatMap((part, at) => (at ? [between, part] : [part]));

/**
 * @param {string} fact
 * @param {number} [at] The tick in which it occurred, if it is an event.
 */
export const whyLink = (fact, at, text = "why") =>
  link("why", { fact, at: at ?? tick() }, { class: "why-link", title: `Why ${fact}?` }, text);

/**
 * @param {Child} title
 * @param {Child} subtitle
 * @param {Child[]} controls
 */
export const heading = (title, subtitle, ...controls) =>
  h("header", "heading", h("div", "", h("h1", "", title), h("p", "", subtitle)), h("div", "controls", ...controls));

/**
 * @param {Child} title
 * @param {Child[]} children
 */
export const card = (title, ...children) => h("section", "card", title && h("h2", "", title), ...children);

/**
 * @param {string} title
 * @param {Child[]} advice
 */
export const empty = (title, ...advice) => h("div", "empty", h("strong", "", title), h("p", "", ...advice));

/** @param {unknown} error */
export function failure(error) {
  const [first, ...rest] = (error instanceof Error ? error.message : String(error)).split("\n");
  const details = rest.length > 0 && h("pre", "", rest.join("\n"));
  return h("div", { class: "failure", role: "alert" }, h("p", "", prose(first)), details);
}

/** @param {string} text The server's, in which code is between backquotes. */
export const prose = (text) => text.split("`").map((piece, nth) => (nth % 2 ? code(piece) : piece));

/**
 * Fills one part of a page, so that its failure leaves the rest standing.
 * @param {Element} part
 * @param {() => Promise<Child>} make
 */
export async function attempt(part, make) {
  try {
    fill(part, await make());
  } catch (error) {
    if (isAbandoned(error)) throw error;
    fill(part, failure(error));
  }
}

/** @typedef {[value: string, text: string, group?: string]} Choice */

/**
 * @param {string} label
 * @param {Choice[]} choices
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function menu(label, choices, chosen, choose) {
  const option = (/** @type {Choice} */ [value, text]) => h("option", { value, selected: value === chosen }, text);
  const groups = [...new Set(choices.map((choice) => choice[2]))].map((group) => {
    const options = choices.filter((choice) => choice[2] === group).map(option);
    return group ? h("optgroup", { label: group }, options) : options;
  });
  /** @type {HTMLSelectElement} */
  const select = h("select", { "aria-label": label, onchange: () => choose(select.value) }, groups);
  return h("label", "menu", h("span", "", label), select);
}

/**
 * Buttons of which one is down.
 * @param {Choice[]} choices
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function segments(choices, chosen, choose) {
  const button = (/** @type {Choice} */ [value, text]) =>
    h("button", { type: "button", "aria-pressed": String(value === chosen), onclick: () => choose(value) }, text);
  return h("div", { class: "segments", role: "group" }, choices.map(button));
}

/** @param {string} colour */
export const swatch = (colour) => h("i", { class: "swatch", style: { background: colour } });

/**
 * A bar as long as a share of its room.
 * @param {number} share
 * @param {string} [colour]
 */
export const meter = (share, colour = "var(--accent)") =>
  h("span", "meter", h("i", { style: { width: `${100 * Math.min(1, share || 0)}%`, background: colour } }));

/** @param {[string, Child][]} pairs */
export const facts = (pairs) =>
  h(
    "dl",
    "facts",
    pairs.map(([name, value]) => [h("dt", "", name), h("dd", "", value)]),
  );

/**
 * A piece of a program, coloured.
 * @param {string} text
 */
export function code(text) {
  const keywords = /^(when|start|end|set|not|or|else|at|during|for|after|in|if|then|new|view|pattern|never|unless)$/;
  const piece = (/** @type {string} */ word) => {
    if (word.startsWith("//")) return h("span", "faint", word);
    if (/^["\d]/.test(word)) return h("span", "literal", word);
    if (/^\p{Lu}/u.test(word)) return h("span", "name", word);
    return keywords.test(word) ? h("span", "keyword", word) : word;
  };
  return h("code", "", text.split(/(\/\/.*|"(?:[^"\\]|\\.)*"|[\p{L}\p{N}_]+)/u).map(piece));
}
