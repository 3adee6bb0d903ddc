// Draws marks on a map: tiles, and the tokens that stand on them.

import { themed } from "../dom.js";
import { roundStep } from "../time.js";
import { hideTip, showTip } from "../tooltip.js";
import { Viewport } from "./canvas.js";

/** @import { Child } from "../dom.js" */
/** @import { Box, Ref } from "../types.js" */

/**
 * @typedef {object} Mark
 * @property {"tile" | "token" | "observer"} shape
 * @property {number} x Of its middle.
 * @property {number} y
 * @property {number} size Its width in units.
 * @property {number} [least] Its least width in pixels.
 * @property {number} [most] A token's greatest.
 * @property {number[]} [shift] In its own widths, to part those that stand in one place.
 * @property {string} colour
 * @property {string} [kind] Its entry in the legend.
 * @property {string} [text] Written on a tile, or beside a token with a ring, if there is room.
 * @property {number} [crowd] So many dots are drawn on it.
 * @property {number} [opacity]
 * @property {string} [ring] The colour of its outline.
 * @property {Ref | null} [who]
 * @property {() => Child} tip
 */

const MOST_DOTS = 15;
const MOST_LABELS = 120;

/**
 * Parts the tokens that stand at one point, as the seeds of a sunflower are parted, and sizes all of them so that each
 * huddle keeps clear of the next.
 * @param {Mark[]} tokens Of one layer.
 * @param {number} gap Between neighbouring points, or 0 if they lie on no grid.
 */
export function huddle(tokens, gap) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  const [box, places] = [[Infinity, Infinity, -Infinity, -Infinity], tokens.map(({ x, y }) => `${x} ${y}`)];
  const turns = places.map((place) => (counts.set(place, (counts.get(place) ?? 0) + 1).get(place) ?? 0) - 1);
  tokens.forEach(({ x, y }) =>
    box.splice(0, 4, Math.min(box[0], x), Math.min(box[1], y), Math.max(box[2], x), Math.max(box[3], y)),
  );
  const room = gap || 0.7 * Math.sqrt(((box[2] - box[0]) * (box[3] - box[1])) / counts.size) || Infinity;
  tokens.forEach((token, at) => {
    const count = counts.get(places[at]) ?? 1;
    const radius = count > 1 ? 0.64 * Math.sqrt(turns[at] + 0.5) : 0;
    token.size = (0.86 * room) / (1.3 * Math.sqrt(count > 1 ? Math.max(count, 8) : 0.1) + 1);
    token.shift = [radius * Math.cos(2.4 * turns[at]), radius * Math.sin(2.4 * turns[at])];
  });
}

export class Atlas {
  /** @type {Mark[]} */
  marks = [];
  /** @type {Mark | undefined} */
  hovered;
  /** @type {string | null} The kind that stands out, with the others faint. */
  stressed = null;

  /**
   * @param {(mark: Mark | undefined, point: [number, number], event: MouseEvent) => void} click
   * @param {() => void} [moved]
   */
  constructor(click, moved) {
    /** @type {Viewport} */
    this.viewport = new Viewport("Map", {
      paint: (context) => this.#paint(context),
      hover: (event) => this.#hover(event),
      click: (event) => click(this.#under(event), this.viewport.point(event.offsetX, event.offsetY), event),
      moved,
    });
    this.element = this.viewport.element;
  }

  /**
   * @param {Mark[]} marks The last is on top.
   * @param {Box} bounds
   */
  show(marks, bounds) {
    [this.marks, this.hovered, this.viewport.bounds] = [marks, undefined, bounds];
    hideTip();
    this.viewport.draw();
  }

  /** @param {string | null} kind */
  stress(kind) {
    this.stressed = kind;
    this.viewport.draw();
  }

  /**
   * A mark's middle and width, in pixels.
   * @param {Mark} mark
   */
  #pixels({ x, y, size, shape, least = 1.5, most = shape === "tile" ? Infinity : 34, shift = [0, 0] }) {
    const { toX, toY, view } = this.viewport;
    const natural = Math.min(most, size * view.scale);
    // One that is drawn larger than its room keeps its place in the huddle.
    return [toX(x) + shift[0] * natural, toY(y) + shift[1] * natural, Math.max(least, natural)];
  }

  /** @param {MouseEvent} event */
  #under({ offsetX, offsetY }) {
    return this.marks.findLast((mark) => {
      const [x, y, width] = this.#pixels(mark);
      return Math.max(Math.abs(offsetX - x), Math.abs(offsetY - y)) <= Math.max(3, width / 2);
    });
  }

  /** @param {MouseEvent | null} event */
  #hover(event) {
    const mark = event ? this.#under(event) : undefined;
    if (event && mark) showTip(event, mark.tip());
    else hideTip();
    if (mark === this.hovered) return;
    this.hovered = mark;
    this.viewport.draw();
  }

  /** @param {CanvasRenderingContext2D} context */
  #paint(context) {
    const [ink, paper, { width, height }] = [themed("--ink"), themed("--card"), this.viewport];
    this.#grid(context);
    for (const mark of this.marks) {
      const [x, y, size] = this.#pixels(mark);
      if (x + size < 0 || y + size < 0 || x - size > width || y - size > height) continue;
      context.globalAlpha = this.stressed === null || this.stressed === mark.kind ? (mark.opacity ?? 1) : 0.12;
      outline(context, mark, x, y, size);
      context.fillStyle = mark.colour;
      context.fill();
      if (mark.ring) stroke(context, mark.ring, 2);
      else if (mark.shape !== "tile" && size > 5) stroke(context, paper, 1.2);
      if (mark.shape === "tile" && size >= 17) inscribe(context, mark, x, y, size);
    }
    context.globalAlpha = 1;
    this.#label(context);
    if (!this.hovered) return;
    const [x, y, size] = this.#pixels(this.hovered);
    outline(context, this.hovered, x, y, size);
    stroke(context, ink, 2);
  }

  /**
   * Names the ringed tokens, the topmost first, where a name would cover neither another nor a ringed token.
   * @param {CanvasRenderingContext2D} context
   */
  #label(context) {
    const named = this.marks.filter((mark) => mark.shape === "token" && mark.ring && mark.text).slice(-MOST_LABELS);
    const places = named.map((mark) => this.#pixels(mark));
    const taken = places.map(([x, y, size]) => [x - size / 2, y - size / 2, x + size / 2, y + size / 2]);
    const style = { fillStyle: themed("--ink"), strokeStyle: themed("--card"), lineWidth: 3, lineJoin: "round" };
    Object.assign(context, style, { font: `10.5px ${themed("--sans")}`, textAlign: "left" });
    for (const [nth, { text = "" }] of [...named.entries()].reverse()) {
      const [[x, y, size], width] = [places[nth], context.measureText(text).width];
      const isFree = (/** @type {number} */ left) =>
        taken.every((box) => box[0] > left + width || box[2] < left || box[1] > y + 6 || box[3] < y - 6);
      const left = [x + size / 2 + 4, x - size / 2 - 4 - width].find(isFree);
      if (left === undefined) continue;
      taken.push([left, y - 6, left + width, y + 6]);
      context.strokeText(text, left, y + 4);
      context.fillText(text, left, y + 4);
    }
  }

  /** @param {CanvasRenderingContext2D} context */
  #grid(context) {
    const { width, height, toX, toY, view } = this.viewport;
    const [step, [left, top]] = [roundStep(90 / view.scale), this.viewport.point(0, 0)];
    const label = (/** @type {number} */ at) => String(Number(at.toPrecision(10)));
    Object.assign(context, { font: `10px ${themed("--sans")}`, fillStyle: themed("--faint"), textAlign: "left" });
    context.beginPath();
    for (let nth = 0; nth * step * view.scale < Math.max(width, height); nth++) {
      const [x, y] = [(Math.ceil(left / step) + nth) * step, (Math.ceil(top / step) + nth) * step];
      context.rect(Math.round(toX(x)) + 0.5, -1, width, height + 2);
      context.rect(-1, Math.round(toY(y)) + 0.5, width + 2, height);
      context.fillText(label(x), toX(x) + 4, 12);
      if (toY(y) > 28) context.fillText(label(y), 5, toY(y) - 4);
    }
    stroke(context, themed("--hair"), 1);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} strokeStyle
 * @param {number} lineWidth
 */
function stroke(context, strokeStyle, lineWidth) {
  Object.assign(context, { strokeStyle, lineWidth }).stroke();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Mark} mark
 * @param {number} x
 * @param {number} y
 * @param {number} size
 */
function outline(context, { shape }, x, y, size) {
  context.beginPath();
  if (shape === "token") return context.arc(x, y, size / 2, 0, 2 * Math.PI);
  if (shape === "observer") {
    for (let nth = 0; nth < 10; nth++) {
      const [angle, radius] = [(nth * Math.PI) / 5, size * (nth % 2 ? 0.27 : 0.6)];
      context.lineTo(x + radius * Math.sin(angle), y - radius * Math.cos(angle));
    }
    return context.closePath();
  }
  // Small tiles overlap a little, so that no seams show.
  const side = size >= 9 ? size - Math.min(2, size / 10) : size + 0.5;
  context.roundRect(x - side / 2, y - side / 2, side, side, size >= 9 ? Math.min(5, size / 7) : 0);
}

/**
 * Writes a tile's text on it, over a dot for each of its crowd.
 * @param {CanvasRenderingContext2D} context
 * @param {Mark} mark
 * @param {number} x
 * @param {number} y
 * @param {number} size
 */
function inscribe(context, { text, crowd = 0 }, x, y, size) {
  const font = Math.max(8, Math.min(12, size / 3.6));
  Object.assign(context, {
    fillStyle: "#fff",
    font: `600 ${font}px Inter, system-ui, sans-serif`,
    textAlign: "center",
  });
  let written = text?.slice(0, 24);
  while (written && context.measureText(written).width > size - 6) written = written.slice(0, -1);
  if (written && !(crowd && size < 26)) context.fillText(written, x, crowd ? y - size / 6 : y + font / 3);
  const top = written && size >= 26 ? y + size / 14 : y - size / 7;
  if (crowd > MOST_DOTS) return context.fillText(String(crowd), x, top + font * 0.8);
  context.beginPath();
  for (let nth = 0; nth < crowd; nth++) {
    const [gap, row] = [Math.min(9, size / 7), Math.floor(nth / 5)];
    const [dotX, dotY] = [x + ((nth % 5) - (Math.min(5, crowd - 5 * row) - 1) / 2) * gap, top + row * gap];
    context.moveTo(dotX, dotY);
    context.arc(dotX, dotY, gap * 0.36, 0, 2 * Math.PI);
  }
  context.fill();
}
