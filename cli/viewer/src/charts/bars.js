// Histograms, ranked bars, age pyramids and legends.

import { kindColour, nthColour } from "../colours.js";
import { h } from "../dom.js";
import { compact, counted, figure, meter, plain, shown, swatch } from "../parts.js";
import { roughly, when } from "../time.js";
import { tipped } from "../tooltip.js";

/** @import { Scale } from "../colours.js" */
/** @import { Ages, ColumnSummary, Histogram } from "../types.js" */

/**
 * @param {Histogram} histogram
 * @param {boolean} isTick
 */
export function histogram({ min, max, from, width, counts }, isTick) {
  const [most, name, end] = [Math.max(...counts), isTick ? when : figure, isTick ? roughly : compact];
  const bar = (/** @type {number} */ count, /** @type {number} */ nth) => {
    const low = from + nth * width;
    const range = width === 1 && Number.isInteger(min) ? name(low) : `${name(low)} to under ${name(low + width)}`;
    const height = count ? `max(2px, ${(100 * count) / most}%)` : "0";
    return h(
      "span",
      tipped(() => [h("strong", "", range), counted(count, "row")]),
      h("i", { style: { height } }),
    );
  };
  const ends = h("div", "ends", h("span", "", end(min)), max > min && h("span", "", end(max)));
  return h("div", "histogram", h("div", "columns", counts.map(bar)), ends);
}

/**
 * A column's commonest values, each with a bar.
 * @param {ColumnSummary} column
 * @param {string} type
 * @param {number} most
 */
export function ranking({ commonest, distinct }, type, most) {
  const colour = (/** @type {typeof commonest[0][0]} */ cell) =>
    typeof cell === "object" || type === "text" ? undefined : kindColour(type, cell);
  const rows = commonest
    .slice(0, most)
    .map(([cell, count]) => [
      h("span", "", shown(cell)),
      meter(count / commonest[0][1], colour(cell)),
      h("b", "", figure(count)),
    ]);
  return h(
    "div",
    "",
    h("div", "ranking", rows),
    distinct > most && h("small", "", `and ${figure(distinct - most)} more`),
  );
}

/**
 * The same in one strip, for over a table's column.
 * @param {ColumnSummary} column
 * @param {number} total
 */
export function strip({ commonest, distinct }, total) {
  const parts = commonest.map(([cell, count], nth) =>
    h("i", {
      style: { width: `${(100 * count) / total}%`, opacity: String(0.85 - 0.055 * nth) },
      ...tipped(() => [h("strong", "", plain(cell)), counted(count, "row")]),
    }),
  );
  return h("div", "histogram", h("div", "strip", parts), h("div", "ends", counted(distinct, "value")));
}

/**
 * Two sides face each other. Any other number of them is stacked.
 * @param {Ages} ages
 * @param {string} type The type of the feature that parts the sides.
 */
export function pyramid({ width, by, sides }, type) {
  const bands = Math.max(...sides.map((side) => side.counts.length));
  const groups = sides.length === 2 ? [[sides[0]], [sides[1]]] : [sides];
  const sum = (/** @type {typeof sides} */ group, /** @type {number} */ band) =>
    group.reduce((total, side) => total + (side.counts[band] ?? 0), 0);
  const rows = Array.from({ length: bands }, (_, nth) => bands - 1 - nth);
  const most = Math.max(...groups.flatMap((group) => rows.map((band) => sum(group, band))));
  const colour = (/** @type {typeof sides[0]} */ side) => (by ? kindColour(type, side.value) : nthColour(0));
  const row = (/** @type {number} */ band) => {
    const wings = groups.map((group) => {
      const bar = (/** @type {typeof sides[0]} */ side) =>
        h("i", { style: { width: `${(85 * (side.counts[band] ?? 0)) / most}%`, background: colour(side) } });
      return h("span", "wing", group.map(bar), h("small", "", sum(group, band) ? figure(sum(group, band)) : ""));
    });
    const age = h("span", "age", width === 1 ? band : `${compact(band * width)}–${compact((band + 1) * width - 1)}`);
    return wings.length === 2 ? [wings[0], age, wings[1]] : [age, wings[0]];
  };
  const keys = by && sides.map((side) => h("span", "", swatch(colour(side)), `${by}: ${plain(side.value)}`));
  return h("div", "", h("div", `pyramid sides-${groups.length}`, rows.map(row)), h("div", "keys", keys));
}

/**
 * @param {Scale} scale
 * @param {(kind: string | null) => void} [point] Is told which kind the pointer is over.
 */
export function legend({ kinds, range }, point, most = 60) {
  if (range) {
    const ends = h("div", "ends", h("span", "", range.ends[0]), h("span", "", range.ends[1]));
    return h("div", "", h("div", { class: "gradient", style: { background: range.gradient } }), ends);
  }
  const entry = (/** @type {Scale["kinds"][0]} */ [text, colour, count]) =>
    h("li", { onpointerenter: () => point?.(text) }, swatch(colour), h("span", "", text), h("b", "", figure(count)));
  const rest = kinds.length > most && h("li", "faint", `and ${figure(kinds.length - most)} more`);
  return h("ul", { class: "legend", onpointerleave: () => point?.(null) }, kinds.slice(0, most).map(entry), rest);
}
