// Curves over time, or over any number.

import { h, svg } from "../dom.js";
import { compact, facts, figure, swatch } from "../parts.js";
import { travel } from "../state.js";
import { roundStep, timeMarks, when } from "../time.js";
import { hideTip, showTip } from "../tooltip.js";

/** @import { Point } from "../types.js" */
/** @typedef {{ name: string, colour: string, points: Point[] }} Series */

const [LEFT, RIGHT, TOP, BOTTOM] = [44, 20, 14, 24];

/**
 * The value of the last point that is not after `x`.
 * @param {Point[]} points
 * @param {number} x
 */
export const valueAt = (points, x) => points.findLast(([at]) => at <= x)?.[1];

/**
 * A bare curve that stretches to its box.
 * @param {Point[]} points
 */
export function sparkline(points) {
  const [from, to, values] = [points[0]?.[0], points.at(-1)?.[0] ?? 0, points.map((point) => point[1])];
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const place = (/** @type {Point} */ [x, y]) => [
    (100 * (x - from)) / (to - from || 1),
    30 - (28 * (y - low)) / (high - low || 1),
  ];
  const line = points.map(place).join(" ");
  return svg(
    "svg",
    { class: "sparkline", viewBox: "0 0 100 30", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("polygon", { points: `0,30 ${line} 100,30` }),
    svg("polyline", { points: line }),
  );
}

/**
 * Round numbers that cover a range.
 * @param {number} low
 * @param {number} high
 * @param {number} most
 */
function roundMarks(low, high, most, least = 0) {
  const step = Math.max(least, roundStep((high - low) / most));
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: Math.max(2, last - first + 1) }, (_, nth) => (first + nth) * step);
}

/**
 * @param {Series[]} series
 * @param {object} options
 * @param {number} options.width
 * @param {number} [options.height]
 * @param {boolean} [options.isTime] Whether `x` is a tick. A click then goes there.
 * @param {boolean} [options.hasZero] Whether the scale reaches 0.
 * @param {number} [options.cursor] The tick on the slider. What comes after it is paler.
 * @param {[number, string]} [options.flag] A tick to point out.
 */
export function curves(series, { width, height = 240, isTime = true, hasZero = true, cursor, flag }) {
  const [xs, ys] = [0, 1].map((axis) => series.flatMap(({ points }) => points.map((point) => point[axis])));
  if (!xs.length) return h("p", "faint", "There is nothing to draw.");
  const [from, to] = [Math.min(...xs), Math.max(...xs)];
  const base = hasZero ? 0 : ys[0];
  const levels = roundMarks(Math.min(base, ...ys), Math.max(base, ...ys), height / 50, +ys.every(Number.isInteger));
  const [low, high] = [levels[0], levels[levels.length - 1]];
  const x = (/** @type {number} */ at) => LEFT + ((at - from) / (to - from || 1)) * (width - LEFT - RIGHT);
  const y = (/** @type {number} */ at) => height - BOTTOM - ((at - low) / (high - low)) * (height - TOP - BOTTOM);
  const upright = (/** @type {string} */ kind, /** @type {number} */ at) =>
    svg("line", { class: kind, x1: x(at), x2: x(at), y1: TOP - 6, y2: height - BOTTOM });
  const under = (/** @type {MouseEvent} */ event) => {
    const share = (event.clientX - chart.getBoundingClientRect().left - LEFT) / (width - LEFT - RIGHT);
    const at = from + share * (to - from);
    return xs.reduce((a, b) => (Math.abs(a - at) <= Math.abs(b - at) ? a : b));
  };

  const guide = svg("g");
  const onpointermove = (/** @type {MouseEvent} */ event) => {
    const at = under(event);
    guide.replaceChildren(upright("guide", at));
    const values = facts(
      series.filter((it) => it.points[0]?.[0] <= at).map((it) => [it.name, figure(valueAt(it.points, at) ?? 0)]),
    );
    showTip(event, h("strong", "", isTime ? when(at) : figure(at)), values);
  };
  const onpointerleave = () => (guide.replaceChildren(), hideTip());
  const onclick = isTime ? (/** @type {MouseEvent} */ event) => travel(under(event)) : null;

  const drawn = series.map(({ colour, points }) => {
    const line = points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ");
    const floor = `${x(points.at(-1)?.[0] ?? to)},${y(0)} ${x(points[0]?.[0] ?? from)},${y(0)}`;
    return [
      series.length === 1 && svg("polygon", { class: "area", points: `${line} ${floor}`, fill: colour }),
      svg("polyline", { class: "line", points: line, stroke: colour }),
    ];
  });
  const here = cursor === undefined ? [] : cursorAt(Math.max(from, Math.min(to, cursor)));

  /** @param {number} at */
  function cursorAt(at) {
    const dots = series
      .filter(({ points }) => points[0]?.[0] <= at)
      .map(({ colour, points }) =>
        svg("circle", { class: "dot", cx: x(at), cy: y(valueAt(points, at) ?? 0), r: 4, fill: colour }),
      );
    const veil = svg("rect", { class: "veil", x: x(at), y: 0, width: width - x(at), height: height - BOTTOM });
    return [veil, upright("cursor", at), ...dots];
  }

  /** @type {[number, string][]} */
  const marks = isTime
    ? timeMarks(from, to, width / 90)
    : roundMarks(from, to, width / 90).map((at) => [at, compact(at)]);
  /** @type {SVGSVGElement} */
  const chart = svg(
    "svg",
    { class: "chart", width, height, role: "img", onpointermove, onpointerleave, onclick },
    levels.map((level) => [
      svg("line", { class: level ? "grid" : "axis", x1: LEFT, x2: width - RIGHT, y1: y(level), y2: y(level) }),
      svg("text", { x: LEFT - 8, y: y(level) + 4, "text-anchor": "end" }, compact(level)),
    ]),
    marks
      .filter(([at]) => at >= from && at <= to)
      .map(([at, label]) => svg("text", { x: x(at), y: height - 6, "text-anchor": "middle" }, label)),
    drawn,
    flag && [upright("flag", flag[0]), svg("text", { x: x(flag[0]) + 6, y: TOP - 3 }, flag[1])],
    here,
    guide,
  );
  const legend = series.length > 1 && series.map((it) => h("span", "", swatch(it.colour), it.name));
  return h("div", "", chart, legend && h("div", "keys", legend));
}
