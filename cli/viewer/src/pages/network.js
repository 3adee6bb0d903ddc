// Who is tied to whom at the tick.

import { ask } from "../api.js";
import { Graph, edgeColour } from "../charts/graph.js";
import { fill, h, whenChanged } from "../dom.js";
import { counted, figure, heading, lifeLink, menu, nameOf, swatch } from "../parts.js";
import { get, keyOf, selection, set, tick } from "../state.js";
import { when } from "../time.js";
import { isEvent, isSame, mainType, recorded, referents, typeNamed } from "../world.js";
import { recently, typeChoices } from "./choices.js";

/** @import { Network, Page, Type } from "../types.js" */

const linking = () => recorded().filter((type) => referents(type).length > 1);

/** The first relations among the selection's own kind, or else whatever names it. */
function usualTypes() {
  const own = (/** @type {Type} */ type) =>
    referents(type)
      .slice(0, 2)
      .filter((name) => name === (selection()?.type ?? mainType()?.name)).length;
  const worth = (/** @type {Type} */ type) =>
    (type.changes === 0 ? -8 : 0) + 2 * own(type) + Number(type.kind === "relation") - Number(type.kind === "pattern");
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
  needs: "a type with two references",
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
        `${cut}${counted(answer.total, "existent")}, with ${counted(answer.edges.length, "tie")} at ${when(tick())}${period}`,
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
      h("h2", "", "Best connected", h("small", "", "by count of ties")),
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
        h("h3", "", swatch(edgeColour(name)), name, " ", h("small", "", "with each one's count of ties")),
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
