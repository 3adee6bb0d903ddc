// Who is tied to whom at the tick.

import { ask } from "../api.js";
import { Viewport } from "../charts/canvas.js";
import { arrange } from "../charts/forces.js";
import { kindColour } from "../colours.js";
import { fill, h, themed, whenChanged } from "../dom.js";
import { counted, facts, figure, heading, lifeLink, menu, nameOf, swatch } from "../parts.js";
import { get, keyOf, selection, set, tick } from "../state.js";
import { when } from "../time.js";
import { hideTip, showTip } from "../tooltip.js";
import { isEvent, isSame, mainType, recorded, referents, typeNamed } from "../world.js";
import { recently, typeChoices } from "./choices.js";

/** @import { Body } from "../charts/forces.js" */
/** @import { Network, Page, Type } from "../types.js" */

const linking = () => recorded().filter((type) => referents(type).length > 1);
const edgeColour = (/** @type {string} */ type) => kindColour("edge", type);

/** The first relations among the selection's own kind, or else whatever names it. */
function usualTypes() {
  const own = (/** @type {Type} */ type) =>
    referents(type)
      .slice(0, 2)
      .filter((name) => name === (selection()?.type ?? mainType()?.name)).length;
  const worth = (/** @type {Type} */ type) => 2 * own(type) + Number(type.kind === "relation");
  const best = Math.max(...linking().map(worth));
  return linking()
    .filter((type) => worth(type) === best)
    .slice(0, 2)
    .map((type) => type.name);
}

/** @type {Page} */
export const network = {
  id: "network",
  title: "Network",
  icon: "M6 9a2 2 0 1 0 0-4 2 2 0 0 0 0 4zM18 11a2 2 0 1 0 0-4 2 2 0 0 0 0 4zM10 20a2 2 0 1 0 0-4 2 2 0 0 0 0 4zM8 7.3l8 1.4M6.7 9l2.6 7M16.7 10.6l-5.4 5.8",
  isOffered: () => linking().length > 0,
  open(root) {
    const [top, note, panel, graph, topChanged] = [
      h("div"),
      h("span"),
      h("section", "card panel"),
      new Graph(),
      whenChanged(),
    ];
    fill(root, top, h("div", "split stage", h("section", "card flush", graph.viewport.element), panel));
    return async () => {
      const types = get("ties")?.split(",").filter(typeNamed) ?? usualTypes();
      const [who, steps] = [selection(), Number(get("steps")) || 0];
      await topChanged([types, steps, !who], () => fill(top, heading("Network", note, controls(types, who && steps))));
      const events = types.flatMap((name) => typeNamed(name) ?? []).filter(isEvent);
      const since = Math.max(0, ...events.map((type) => recently(type, 3000)));
      const around = who && steps ? { around: who, steps } : {};
      const answer = await ask("network", { types, since, ...around, limit: 400, at: tick() });
      const cut = answer.nodes.length < answer.total ? `The ${figure(answer.nodes.length)} best connected of ` : "";
      const period = events.length ? `, and events since ${when(since)}` : "";
      fill(
        note,
        `${cut}${counted(answer.total, "node")}, with ${counted(answer.edges.length, "tie")} at ${when(tick())}${period}`,
      );
      graph.show(answer);
      fill(panel, neighbourhood(answer));
    };
  },
};

/**
 * @param {string[]} types
 * @param {number | null} steps
 */
function controls(types, steps) {
  const chip = (/** @type {string} */ name) => {
    const onclick = () => set({ ties: types.filter((it) => it !== name).join() });
    return h(
      "button",
      { onclick, title: `Leave ${name} out` },
      swatch(edgeColour(name)),
      name,
      h("span", "faint", "×"),
    );
  };
  const others = typeChoices(linking().filter((type) => !types.includes(type.name)));
  /** @type {[string, string][]} */
  const reaches = [
    ["0", "everyone"],
    ["1", "1 step from the selection"],
    ["2", "2 steps"],
    ["3", "3 steps"],
  ];
  return [
    ...types.map(chip),
    others.length > 0 && menu("Add", [["", "a type"], ...others], "", (name) => set({ ties: [...types, name].join() })),
    steps !== null && menu("Show", reaches, String(steps), (steps) => set({ steps })),
  ];
}

/**
 * The selection's ties, or else the best connected.
 * @param {Network} network
 */
function neighbourhood({ nodes, edges, types }) {
  const at = nodes.findIndex(({ who }) => isSame(who, selection()));
  const entry = (/** @type {Network["nodes"][0]} */ { who, degree }) =>
    h(
      "li",
      "",
      h("button", { class: "plain", onclick: () => set({ who: keyOf(who) }) }, nameOf(who)),
      h("b", "", figure(degree)),
    );
  if (at < 0) {
    const best = nodes.toSorted((a, b) => b.degree - a.degree).slice(0, 20);
    return [
      h("h2", "", "Best connected"),
      best.length ? h("ul", "legend", best.map(entry)) : h("p", "faint", "There are no such ties at this tick."),
    ];
  }
  const lists = types.map((name, type) => {
    const others = new Set(
      edges.filter((edge) => edge[2] === type && (edge[0] === at || edge[1] === at)).map(([a, b]) => a + b - at),
    );
    return (
      others.size > 0 &&
      h(
        "div",
        "",
        h("h3", "", swatch(edgeColour(name)), name),
        h(
          "ul",
          "legend",
          [...others].map((it) => entry(nodes[it])),
        ),
      )
    );
  });
  const clear = h("button", { onclick: () => set({ who: null }) }, "Clear");
  return [h("div", "bar", h("h2", "", lifeLink(nodes[at].who)), clear), lists];
}

class Graph {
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
