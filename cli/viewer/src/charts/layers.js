// Turns the map's rows into marks. Whether a type is drawn as tiles or as tokens follows from where its rows lie.

import { LAYER, scaleOf } from "../colours.js";
import { h, themed } from "../dom.js";
import { facts, figure, nameOf, plain, shown } from "../parts.js";
import { selection } from "../state.js";
import { isRef, isSame, typeNamed } from "../world.js";
import { huddle } from "./atlas.js";

/** @import { Scale } from "../colours.js" */
/** @import { Box, Cell, Layer, Type } from "../types.js" */
/** @import { Mark } from "./atlas.js" */
/** @typedef {{ layer: Layer, type: Type, colour: number | null, crowd: string, scale: Scale, marks: Mark[] }} Drawn */

/**
 * A row's columns, for a tooltip or a panel.
 * @param {Type} type
 * @param {Cell[]} row
 */
export function features(type, row) {
  const isTold = (/** @type {number} */ at) => type.kind === "existent" && (at === 0 || type.show.label.includes(at));
  const kept = type.columns.map((_, at) => at).filter((at) => !isTold(at));
  return facts(kept.map((at) => [type.columns[at].name, shown(row[at], at === type.show.born)]));
}

/**
 * The gap between neighbours, if the rows lie on a grid.
 * @param {Layer} layer
 * @param {number[]} axes
 */
function pitch({ rows }, axes) {
  const distinct = axes.map((axis) => [...new Set(rows.map((row) => Number(row[axis])))].sort((a, b) => a - b));
  const gap = Math.min(
    ...distinct.map((all) => all.reduce((least, it, at) => Math.min(least, it - all[at - 1] || least), Infinity)),
  );
  if (rows.length >= 4 && rows.length >= 0.45 * distinct[0].length * distinct[1].length && gap < Infinity) return gap;
  return distinct.flat().every(Number.isInteger) ? 1 : 0;
}

/**
 * @param {Layer[]} layers
 * @param {(layer: string, setting: "colour" | "crowd") => string | null} [chosen] What the user has chosen.
 * @returns {Drawn[]} The lowest first.
 */
export function drawLayers(layers, chosen = () => null) {
  const typed = layers.flatMap((layer) => [typeNamed(layer.type)].flatMap((type) => (type ? [{ layer, type }] : [])));
  const height = (/** @type {Type} */ type) => (type.show.observer ? 2 : type.show.size === null ? 1 : 0);
  typed.sort((a, b) => height(a.type) - height(b.type) || b.layer.total - a.layer.total);
  return typed.map(({ layer, type }, nth) => {
    const wanted = chosen(type.name, "colour");
    const column = wanted === null ? type.show.colour : type.columns.findIndex((it) => it.name === wanted);
    const colour = column === -1 ? null : column;
    const crowd = chosen(type.name, "crowd") ?? usualCrowd(layer);
    const cells = layer.rows.map((row) => (colour === null ? type.name : row[colour]));
    const scale = scaleOf(colour === null ? LAYER : type.columns[colour].type, cells);
    const drawn = { layer, type, colour, crowd, scale };
    return { ...drawn, marks: marksOf(drawn, cells, nth === 0) };
  });
}

/**
 * The largest crowd of those that are there, and not only on record as in a table.
 * @param {Layer} layer
 */
function usualCrowd({ crowds }) {
  const size = (/** @type {Layer["crowds"][0]} */ crowd) => crowd.counts.reduce((a, b) => a + b, 0);
  const present = crowds.filter((crowd) => ["relation", "existent"].includes(typeNamed(crowd.type)?.kind ?? ""));
  return present.filter(size).sort((a, b) => size(b) - size(a))[0]?.type ?? "";
}

/**
 * @param {Omit<Drawn, "marks">} drawn
 * @param {Cell[]} cells What colours each row.
 * @param {boolean} isLowest
 */
function marksOf({ layer, type, crowd, scale }, cells, isLowest) {
  const [x, y, { size, observer }, selected] = [type.show.x ?? 0, type.show.y ?? 0, type.show, selection()];
  const [gap, counts] = [layer.grain ?? pitch(layer, [x, y]), layer.crowds.find((it) => it.type === crowd)?.counts];
  const isTile = !observer && (size !== null || (gap > 0 && isLowest));
  /** @type {Mark[]} */
  const marks = layer.rows.map((row, at) => {
    const side = size === null ? 0 : Number(row[size]);
    const who = type.kind === "existent" && isRef(row[0]) ? row[0] : null;
    const crowds = () => layer.crowds.filter((it) => it.counts[at]).map((it) => `${it.type} ${figure(it.counts[at])}`);
    return {
      shape: observer ? "observer" : isTile ? "tile" : "token",
      x: Number(row[x]) + side / 2,
      y: Number(row[y]) + side / 2,
      size: Math.max(side, size === null ? gap : (layer.grain ?? 0)),
      least: observer ? 22 : isTile || layer.total > 300 ? 2 : 6,
      most: isTile ? undefined : gap ? 30 : 12,
      colour: observer ? themed("--ink") : scale.colour(cells[at]),
      kind: plain(cells[at]),
      // A few colours are told apart by the legend. Of many, all but the commonest are named.
      text:
        scale.kinds.length > 8 && layer.total < 1500 && plain(cells[at]) !== scale.kinds[0][0] ? plain(cells[at]) : "",
      crowd: counts?.[at],
      ring: who !== null && isSame(who, selected) ? themed("--ink") : undefined,
      who,
      tip: () => [
        h("strong", "", who ? nameOf(who) : type.name),
        features(type, row),
        h("small", "", crowds().join(" · ")),
      ],
    };
  });
  if (!isTile) huddle(marks, gap);
  return isTile ? marks.sort((a, b) => b.size - a.size) : marks;
}

/**
 * A box around all of some layers, with room for half a tile.
 * @param {{ bounds: Box | null }[]} layers
 * @returns {Box}
 */
export function boundsOf(layers) {
  const boxes = layers.flatMap(({ bounds }) => (bounds ? [bounds] : []));
  if (!boxes.length) return [-5, -5, 5, 5];
  const [low, high] = [
    (/** @type {number} */ at) => Math.min(...boxes.map((box) => box[at])),
    (/** @type {number} */ at) => Math.max(...boxes.map((box) => box[at])),
  ];
  const room = boxes.flat().every(Number.isInteger) ? 0.5 : 0;
  return [low(0) - room, low(1) - room, high(2) + room, high(3) + room];
}
