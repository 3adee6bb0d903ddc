// An answer's numbers as curves.

import { nthColour } from "../colours.js";
import { h } from "../dom.js";
import { figure } from "../parts.js";
import { curves } from "./curve.js";

/** @import { Point, Rows } from "../types.js" */

export const PLOTTED = 5000;

/**
 * @param {Rows} page
 * @param {number} at
 */
export const isNumbers = ({ rows }, at) => rows.some((row) => typeof row[at] === "number");

/** @param {Rows} page */
export const isPlottable = (page) =>
  page.matching > 1 && isNumbers(page, 0) && page.columns.some((_, at) => at && isNumbers(page, at));

/**
 * Each column of numbers against the first.
 * @param {Rows} page
 * @param {HTMLElement} box
 */
export function plotRows(page, box) {
  const plotted = page.columns.map((_, at) => at).filter((at) => at && isNumbers(page, at));
  const series = plotted.slice(0, 8).map((at, nth) => {
    const points = page.rows
      .map((row) => [row[0], row[at]])
      .filter((pair) => pair.every((it) => typeof it === "number"));
    return {
      name: page.columns[at].name,
      colour: nthColour(nth),
      points: /** @type {Point[]} */ (points).sort((a, b) => a[0] - b[0]),
    };
  });
  const cut = page.matching > PLOTTED && h("small", "", `These are the first ${figure(PLOTTED)} rows.`);
  return [curves(series, { width: box.clientWidth, height: box.clientHeight - 60, isTime: page.columns[0].tick }), cut];
}
