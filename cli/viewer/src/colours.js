// Colours for kinds and for amounts. They are chosen to show on both the light and the dark theme.

import { compact, plain } from "./parts.js";
import { keyOf } from "./state.js";
import { baseOf, isRef, world } from "./world.js";

/** @import { Cell } from "./types.js" */

const PALETTE = "#2f8f9d #e08e3c #7b6bc4 #5a9e4b #d4566a #4a7fd1 #c9a722 #b563a8 #8c6d4f #52bfa0 #e5845f #7f93a8".split(
  " ",
);
const RAMP = [
  [250, 232, 170],
  [148, 200, 150],
  [58, 155, 164],
  [48, 96, 156],
  [58, 44, 110],
];
const HEAT = [
  [243, 226, 184],
  [240, 176, 84],
  [222, 104, 62],
  [166, 44, 78],
];

/** Stands for a column's type where a whole layer of the map has one colour. Those begin further along the palette. */
export const LAYER = "layer";
export const GREY = "#a8a49b";

/**
 * After the palette, each hue is as far as can be from those before.
 * @param {number} nth
 */
export const nthColour = (nth) => PALETTE[nth] ?? `hsl(${Math.round(nth * 137.5) % 360} 42% ${nth % 2 ? 62 : 48}%)`;

/**
 * @param {number[][]} stops
 * @param {number} share
 */
function blend(stops, share) {
  const place = Math.max(0, Math.min(0.9999, share || 0)) * (stops.length - 1);
  const [low, high] = stops.slice(Math.floor(place));
  return `rgb(${low.map((channel, at) => Math.round(channel + (high[at] - channel) * (place % 1))).join(" ")})`;
}

/**
 * @param {string} colour
 * @param {string} other
 * @param {number} percent Of the first.
 */
export const mixed = (colour, other, percent) => `color-mix(in srgb, ${colour} ${percent}%, ${other})`;

/** @param {number} share From 0 to 1. */
export const ramp = (share) => blend(RAMP, share);

/** @param {number} share From 0 to 1. */
export const heat = (share) => blend(HEAT, share);

/**
 * The colour that each kind was first given, by its column's type, so that it keeps it as time goes on.
 * @type {Map<string, Map<string, string>>}
 */
const given = new Map();

/**
 * @param {string} type A column's type.
 * @param {Cell} cell
 */
export function kindColour(type, cell) {
  if (cell === null) return GREY;
  const declared = world.enums.find((it) => it.name === baseOf(type));
  const place = declared?.variants.indexOf(String(cell)) ?? -1;
  if (declared && (declared.colours[place] || declared.variants.length <= PALETTE.length)) {
    return declared.colours[place] ?? nthColour(place);
  }
  const [seen, key] = [given.get(type) ?? new Map(), isRef(cell) ? keyOf(cell) : String(cell)];
  if (!seen.has(key))
    given.set(type, seen.set(key, nthColour(type === LAYER && seen.size < 12 ? (8 + 5 * seen.size) % 12 : seen.size)));
  return /** @type {string} */ (seen.get(key));
}

/**
 * @typedef {object} Scale
 * @property {(cell: Cell) => string} colour
 * @property {[text: string, colour: string, count: number][]} kinds The commonest first.
 * @property {{ ends: string[], gradient: string } | null} range For amounts.
 */

/**
 * A ramp if the cells are numbers, and otherwise a colour for each kind.
 * @param {string} type Their column's type.
 * @param {Cell[]} cells
 * @returns {Scale}
 */
export function scaleOf(type, cells, shade = ramp) {
  const numbers = cells.filter((cell) => typeof cell === "number");
  if (numbers.length) {
    const [low, high] = [numbers.reduce((a, b) => Math.min(a, b)), numbers.reduce((a, b) => Math.max(a, b))];
    const gradient = `linear-gradient(to right, ${[0, 0.25, 0.5, 0.75, 1].map(shade)})`;
    return {
      colour: (cell) => (typeof cell === "number" ? shade(high > low ? (cell - low) / (high - low) : 0.3) : GREY),
      kinds: [],
      range: { ends: [compact(low), compact(high)], gradient },
    };
  }
  /** @type {Map<string, [Cell, number]>} */
  const counts = new Map();
  cells.forEach((cell) => counts.set(plain(cell), [cell, (counts.get(plain(cell))?.[1] ?? 0) + 1]));
  const commonest = [...counts].sort((a, b) => b[1][1] - a[1][1]);
  return {
    kinds: commonest.map(([text, [cell, count]]) => [text, kindColour(type, cell), count]),
    colour: (cell) => kindColour(type, cell),
    range: null,
  };
}
