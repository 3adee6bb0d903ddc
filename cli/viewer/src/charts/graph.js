// Draws a network. The node under the pointer, or else the selection, stands out with its neighbours.

import { kindColour } from "../colours.js";
import { h, themed } from "../dom.js";
import { facts, figure, nameOf } from "../parts.js";
import { get, keyOf, selection, set } from "../state.js";
import { hideTip, showTip } from "../tooltip.js";
import { isSame } from "../world.js";
import { Viewport } from "./canvas.js";
import { arrange } from "./forces.js";

/** @import { Network } from "../types.js" */
/** @import { Body } from "./forces.js" */

export const edgeColour = (/** @type {string} */ type) => kindColour("edge", type);

export class Graph {
  /** @type {Network} */
  network = { types: [], total: 0, nodes: [], edges: [] };
  /** @type {Map<string, Body>} */
  places = new Map();
  /** @type {Body[]} */
  bodies = [];
  hovered = -1;

  /** @type {Viewport} */
  viewport = new Viewport("Network", {
    paint: (context) => this.#paint(context),
    click: (event) =>
      set({
        who:
          this.#under(event) < 0
            ? get("steps")
              ? get("who")
              : null
            : keyOf(this.network.nodes[this.#under(event)].who),
      }),
    hover: (event) => {
      const node = event ? this.#under(event) : -1;
      const { who, degree } = this.network.nodes[node] ?? {};
      if (event && who) showTip(event, h("strong", "", nameOf(who)), facts([["ties", figure(degree)]]));
      else hideTip();
      if (node === this.hovered) return;
      this.hovered = node;
      this.viewport.draw();
    },
  });

  /** @param {Network} network */
  show(network) {
    const shape = (/** @type {Network} */ it) => JSON.stringify([it.nodes, it.edges]);
    if (shape(network) !== shape(this.network))
      this.places = arrange(
        network.nodes.map(({ who }) => keyOf(who)),
        network.edges,
        this.places,
      );
    [this.network, this.bodies, this.hovered] = [network, [...this.places.values()], -1];
    const [xs, ys] = [this.bodies.map((it) => it.x), this.bodies.map((it) => it.y)];
    this.viewport.bounds = [
      Math.min(-90, ...xs) - 30,
      Math.min(-90, ...ys),
      Math.max(90, ...xs) + 30,
      Math.max(90, ...ys),
    ];
    this.viewport.draw();
  }

  /** @param {MouseEvent} event */
  #under({ offsetX, offsetY }) {
    const distances = this.bodies.map(({ x, y }) =>
      Math.hypot(this.viewport.toX(x) - offsetX, this.viewport.toY(y) - offsetY),
    );
    return distances.indexOf(Math.min(12, ...distances));
  }

  /** @param {CanvasRenderingContext2D} context */
  #paint(context) {
    const [{ nodes, edges, types }, { toX, toY }] = [this.network, this.viewport];
    const focus = this.hovered >= 0 ? this.hovered : nodes.findIndex(({ who }) => isSame(who, selection()));
    const near = new Set([
      focus,
      ...edges.filter(([a, b]) => a === focus || b === focus).map(([a, b]) => a + b - focus),
    ]);
    const [colours, usual] = [types.map(edgeColour), Math.max(0.16, Math.min(0.7, 14 / Math.sqrt(edges.length)))];
    for (const [a, b, type] of edges) {
      const isNear = a === focus || b === focus;
      Object.assign(context, {
        strokeStyle: colours[type],
        globalAlpha: isNear ? 0.95 : focus < 0 ? usual : usual / 2,
        lineWidth: isNear ? 1.8 : 1,
      });
      context.beginPath();
      context.moveTo(toX(this.bodies[a].x), toY(this.bodies[a].y));
      context.lineTo(toX(this.bodies[b].x), toY(this.bodies[b].y));
      context.stroke();
    }
    const [most, ink, paper, soft] = [
      Math.max(4, ...nodes.map((it) => it.degree)),
      themed("--ink"),
      themed("--card"),
      themed("--soft"),
    ];
    const radius = (/** @type {number} */ at) =>
      (nodes.length > 150 ? 1.5 : 3) + 5.5 * Math.sqrt(nodes[at].degree / most);
    nodes.forEach(({ who }, at) => {
      const fillStyle =
        at === focus ? themed("--mark") : who.type === nodes[0].who.type ? soft : kindColour("node", who.type);
      Object.assign(context, {
        fillStyle,
        strokeStyle: paper,
        lineWidth: 1.2,
        globalAlpha: focus < 0 || near.has(at) ? 1 : 0.4,
      });
      context.beginPath();
      context.arc(toX(this.bodies[at].x), toY(this.bodies[at].y), radius(at), 0, 2 * Math.PI);
      context.fill();
      context.stroke();
    });
    // Names are written where they cover no other, those that matter most first.
    Object.assign(context, {
      globalAlpha: 1,
      fillStyle: ink,
      lineWidth: 3,
      lineJoin: "round",
      font: `11px ${themed("--sans")}`,
      textAlign: "center",
    });
    const [named, room] = [
      focus < 0 ? [...nodes.keys()] : [...near],
      nodes.length > 80 && this.viewport.isFitting && focus < 0 ? 40 : 2,
    ];
    /** @type {number[][]} */
    const taken = [];
    for (const at of named) {
      const [text, x, y] = [nameOf(nodes[at].who), toX(this.bodies[at].x), toY(this.bodies[at].y) - radius(at) - 4];
      const half = context.measureText(text).width / 2;
      if (taken.some(([a, b, other]) => Math.abs(a - x) < half + other + room && Math.abs(b - y) < 11 + room)) continue;
      taken.push([x, y, half]);
      context.strokeText(text, x, y);
      context.fillText(text, x, y);
    }
  }
}
