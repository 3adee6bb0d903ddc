// A canvas that can be dragged and zoomed. It shows all of its bounds until the user moves it.

import { h, icon } from "../dom.js";
import { hideTip } from "../tooltip.js";

/** @import { Box } from "../types.js" */

const MARGIN = 34;

/** A press that moves further than this is a drag, and no click. */
const SLIP = 4;

/**
 * @typedef {object} Painter
 * @property {(context: CanvasRenderingContext2D) => void} paint In pixels.
 * @property {(event: MouseEvent | null) => void} hover
 * @property {(event: MouseEvent) => void} click
 * @property {() => void} [moved] The user has finished a drag or zoom.
 */

export class Viewport {
  /** Pixels in a unit, and the point that is in the middle. */
  view = { scale: 1, x: 0, y: 0 };
  /** @type {Box} */
  bounds = [0, 0, 1, 1];
  isFitting = true;
  maxScale = Infinity;
  width = 0;
  height = 0;
  #settling = 0;

  /**
   * @param {string} label
   * @param {Painter} painter
   */
  constructor(label, painter) {
    this.painter = painter;
    this.canvas = h("canvas", { role: "img", "aria-label": label });
    const button = (/** @type {string} */ title, /** @type {string} */ path, /** @type {() => void} */ onclick) =>
      h("button", { title, "aria-label": title, onclick }, icon(path));
    const buttons = [
      button("Zoom in", "M12 6v12M6 12h12", () => this.zoom(1.6, this.width / 2, this.height / 2)),
      button("Zoom out", "M6 12h12", () => this.zoom(1 / 1.6, this.width / 2, this.height / 2)),
      button("Show it all", "M5 9V5h4M15 5h4v4M19 15v4h-4M9 19H5v-4", () => this.#move(true)),
    ];
    this.element = h("div", "viewport", this.canvas, h("div", "zoom", buttons));
    this.#listen();
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** @param {number} x */
  toX = (x) => (x - this.view.x) * this.view.scale + this.width / 2;
  /** @param {number} y */
  toY = (y) => (y - this.view.y) * this.view.scale + this.height / 2;

  /**
   * The point that a pixel shows.
   * @param {number} x
   * @param {number} y
   * @returns {[number, number]}
   */
  point(x, y) {
    const { scale, x: midX, y: midY } = this.view;
    return [midX + (x - this.width / 2) / scale, midY + (y - this.height / 2) / scale];
  }

  /**
   * What is in sight, unless that is everything.
   * @returns {Box | undefined}
   */
  window() {
    return this.isFitting ? undefined : [...this.point(0, 0), ...this.point(this.width, this.height)];
  }

  /**
   * Zooms about a pixel.
   * @param {number} factor
   * @param {number} x
   * @param {number} y
   */
  zoom(factor, x, y) {
    const [[atX, atY], view] = [this.point(x, y), this.view];
    view.scale = Math.max(1e-12, Math.min(1e12, view.scale * factor));
    [view.x, view.y] = [atX - (x - this.width / 2) / view.scale, atY - (y - this.height / 2) / view.scale];
    this.#move(false);
  }

  draw() {
    const [{ clientWidth: width, clientHeight: height }, context] = [this.element, this.canvas.getContext("2d")];
    if (!context || !width || !height) return;
    Object.assign(this, { width, height });
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    if (this.isFitting) {
      const [left, top, right, bottom] = this.bounds;
      const fit = Math.min((width - 2 * MARGIN) / (right - left || 1), (height - 2 * MARGIN) / (bottom - top || 1));
      this.view = { scale: Math.min(this.maxScale, fit), x: (left + right) / 2, y: (top + bottom) / 2 };
    }
    context.scale(devicePixelRatio, devicePixelRatio);
    this.painter.paint(context);
  }

  /** @param {boolean} isFitting */
  #move(isFitting) {
    this.isFitting = isFitting;
    this.draw();
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.element.isConnected && this.painter.moved?.(), 200);
  }

  #listen() {
    /** @type {{ x: number, y: number, isDrag: boolean } | null} */
    let press = null;
    this.canvas.addEventListener("pointerdown", (event) => {
      press = event.button === 0 ? { x: event.clientX, y: event.clientY, isDrag: false } : null;
      this.canvas.setPointerCapture(event.pointerId);
    });
    this.canvas.addEventListener("pointermove", (event) => {
      if (!press) return this.painter.hover(event);
      const [dx, dy] = [event.clientX - press.x, event.clientY - press.y];
      if (!press.isDrag && Math.hypot(dx, dy) < SLIP) return;
      press = { x: event.clientX, y: event.clientY, isDrag: true };
      [this.view.x, this.view.y] = [this.view.x - dx / this.view.scale, this.view.y - dy / this.view.scale];
      hideTip();
      this.#move(false);
    });
    this.canvas.addEventListener("click", (event) => {
      if (!press?.isDrag) this.painter.click(event);
      press = null;
    });
    this.canvas.addEventListener("pointercancel", () => (press = null));
    this.canvas.addEventListener("pointerleave", () => (hideTip(), this.painter.hover(null)));
    const onwheel = (/** @type {WheelEvent} */ event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.offsetX, event.offsetY);
    };
    this.canvas.addEventListener("wheel", onwheel, { passive: false });
  }
}
