// The dependency graph, from the top down: types are named boxes, and the rules between them are dots as large as
// their costs.

import { heat } from "../colours.js";
import { h, svg } from "../dom.js";
import { code, figure } from "../parts.js";
import { tipped } from "../tooltip.js";

/** @import { Statement } from "../types.js" */
/** @typedef {{ name?: string, nth?: number, width: number, into: Vertex[], out: Vertex[], level: number, x: number, y: number }} Vertex */

const [SPACE, LETTER] = [8, 6.6];

/**
 * @param {Statement[]} statements
 * @param {(ms: number) => number} radius
 */
function verticesOf(statements, radius) {
  /** @type {Map<string, Vertex>} */
  const types = new Map();
  const blank = () => ({ into: [], out: [], level: 0, x: 0, y: 0 });
  const type = (/** @type {string} */ name) => {
    if (!types.has(name)) types.set(name, { name, width: name.length * LETTER + 14, ...blank() });
    return /** @type {Vertex} */ (types.get(name));
  };
  const rules = statements.map(({ reads, changes, ms }, nth) => {
    /** @type {Vertex} */
    const rule = { nth, width: 2 * radius(ms) + 4, ...blank(), into: reads.map(type), out: changes.map(type) };
    rule.into.forEach((it) => it.out.push(rule));
    rule.out.forEach((it) => it.into.push(rule));
    return rule;
  });
  return { rules, types: [...types.values()] };
}

/**
 * A world is full of cycles, so a type stands as few rules as can be from a source, and a rule just above the first
 * thing that it changes. The sources are the types that no rule changes, and where that is not enough the most read.
 * @param {Vertex[]} types
 * @param {Vertex[]} rules
 */
function level(types, rules) {
  const left = new Set(types);
  const unmet = (/** @type {Vertex} */ type) =>
    Math.min(...type.into.map((rule) => rule.into.filter((it) => left.has(it)).length));
  for (let depth = 0; left.size; depth += 2) {
    let ready = [...left].filter((type) => !type.into.length || unmet(type) === 0);
    if (!ready.length) ready = [...left].sort((a, b) => unmet(a) - unmet(b) || b.out.length - a.out.length).slice(0, 1);
    ready.forEach((type) => ((type.level = depth), left.delete(type)));
  }
  for (const rule of rules) {
    const levels = (/** @type {Vertex[]} */ vertices) => vertices.map((it) => it.level);
    rule.level = rule.out.length ? Math.min(...levels(rule.out)) - 1 : Math.max(0, ...levels(rule.into)) + 1;
  }
  // What nothing changes moves down to the first rule that reads it.
  for (const type of types.filter((it) => !it.into.length))
    type.level = Math.min(...type.out.map((it) => it.level)) - 1;
}

/**
 * Moves each vertex toward its neighbours, some times over. A level that is too wide takes several rows.
 * @param {Vertex[]} vertices
 * @param {number} width
 */
function place(vertices, width) {
  const levels = [...new Set(vertices.map((it) => it.level))]
    .sort((a, b) => a - b)
    .map((at) => vertices.filter((it) => it.level === at));
  vertices.forEach((vertex, nth) => (vertex.x = (nth * 97) % width));
  const pitch = Math.max(31, Math.min(70, 560 / levels.length));
  let y = 0;
  for (let round = 0; round < 12; round++) {
    y = 0;
    for (const level of levels) {
      for (const vertex of level) {
        // A type that everything reads says little about where a rule belongs.
        const pulls = [...vertex.into, ...vertex.out].map((it) => [
          it.x,
          1 / (it.into.length + it.out.length) / Math.abs(it.level - vertex.level),
        ]);
        const weight = pulls.reduce((sum, [, it]) => sum + it, 0);
        if (weight) vertex.x = pulls.reduce((sum, [x, it]) => sum + x * it, 0) / weight;
      }
      level.sort((a, b) => a.x - b.x);
      const count = Math.ceil(level.reduce((sum, it) => sum + it.width + SPACE, 0) / (0.85 * width));
      for (let nth = 0; nth < count; nth++) {
        y += nth ? 25 : pitch;
        spread(
          level.filter((_, at) => at % count === nth),
          width,
          y - pitch / 2,
        );
      }
    }
  }
  return y;
}

/**
 * Shares out a row's spare room evenly.
 * @param {Vertex[]} row
 * @param {number} width
 * @param {number} y
 */
function spread(row, width, y) {
  const gap = (width - row.reduce((sum, it) => sum + it.width, 0)) / (row.length + 1);
  let x = 0;
  for (const vertex of row) {
    x += gap + vertex.width;
    Object.assign(vertex, { x: x - vertex.width / 2, y });
  }
}

/**
 * @param {Statement[]} statements
 * @param {number} dearest The greatest cost in the program.
 * @param {number} width
 * @param {(nth: number) => void} choose
 */
export function flowChart(statements, dearest, width, choose) {
  const most = dearest || 1;
  const radius = (/** @type {number} */ ms) => 3.5 + 11 * Math.sqrt(ms / most);
  const { rules, types } = verticesOf(statements, radius);
  level(types, rules);
  const height = place([...types, ...rules], width);
  const edges = [...types, ...rules].flatMap((from) =>
    from.out.map((to) => {
      const bend = Math.max(16, Math.min(60, Math.abs(to.y - from.y) / 2));
      const path = svg("path", {
        class: from.name ? "read" : "change",
        d: `M${from.x},${from.y}C${from.x},${from.y + bend} ${to.x},${to.y - bend} ${to.x},${to.y}`,
      });
      return { from, to, path };
    }),
  );
  /** @type {Vertex | undefined} */
  let chosen;
  const light = (/** @type {Vertex | undefined} */ vertex) => {
    edges.forEach(({ from, to, path }) => path.classList.toggle("lit", from === vertex || to === vertex));
    shapes.forEach((shape, other) => {
      shape.classList.toggle("lit", other === vertex);
      shape.classList.toggle("read", vertex?.[vertex.name ? "out" : "into"].includes(other) ?? false);
      shape.classList.toggle("change", vertex?.[vertex.name ? "into" : "out"].includes(other) ?? false);
    });
  };
  const shape = (/** @type {Vertex} */ vertex) => {
    const { name, nth = 0, x, y } = vertex;
    const props = {
      transform: `translate(${x} ${y})`,
      onmouseenter: () => light(vertex),
      onmouseleave: () => light(chosen),
    };
    if (name) {
      const box = svg("rect", { x: -vertex.width / 2, y: -10, width: vertex.width, height: 20, rx: 5 });
      return svg("g", props, box, svg("text", { y: 4 }, name));
    }
    const { ms, text } = statements[nth];
    const tip = tipped(() => [
      h("strong", "", `${figure(ms)} ms`),
      code(text.length > 240 ? `${text.slice(0, 240)}…` : text),
    ]);
    return svg(
      "g",
      { ...props, ...tip, onclick: () => choose(nth) },
      svg("circle", { r: radius(ms), fill: heat(Math.sqrt(ms / most)) }),
    );
  };
  const shapes = new Map([...types, ...rules].map((vertex) => [vertex, shape(vertex)]));
  const keys = h(
    "div",
    "keys",
    h("span", "", "Boxes are types. Dots are rules, as large as their cost."),
    h("span", "", h("i", "swatch read"), "reads"),
    h("span", "", h("i", "swatch change"), "changes"),
  );
  const element = h(
    "div",
    "",
    keys,
    svg(
      "svg",
      { width, height, style: { "--faintness": String(Math.max(0.1, Math.min(0.45, 12 / edges.length))) } },
      edges.map((it) => it.path),
      [...shapes.values()],
    ),
  );
  const stress = (/** @type {number} */ nth) => {
    if (chosen === rules[nth]) return;
    light((chosen = rules[nth]));
    const { scrollTop = 0, clientHeight = 0 } = element.parentElement ?? {};
    if (chosen.y < scrollTop || chosen.y > scrollTop + clientHeight - 60)
      element.parentElement?.scrollTo(0, chosen.y - clientHeight / 2);
  };
  return { element, stress };
}
