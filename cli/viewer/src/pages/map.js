// Whatever has a position, as of the tick.

import { ask } from "../api.js";
import { Atlas } from "../charts/atlas.js";
import { legend } from "../charts/bars.js";
import { boundsOf, drawLayers } from "../charts/layers.js";
import { fill, h } from "../dom.js";
import { attempt, figure, heading, lifeLink, menu } from "../parts.js";
import { get, keyOf, notify, selection, set, tick } from "../state.js";
import { when } from "../time.js";
import { isEvent, typeNamed, world } from "../world.js";
import { lifeOf, standing } from "./standing.js";

/** @import { Drawn } from "../charts/layers.js" */
/** @import { Choice } from "../parts.js" */
/** @import { Page } from "../types.js" */

/** With more layers than this, the panel opens one at a time. */
const FEW = 5;

/**
 * Whether a layer is shown unasked. Among many, tables and views mostly repeat the existents, and domains have a page of
 * their own.
 * @param {Drawn} layer
 * @param {Drawn[]} all
 */
export const isUsual = (layer, all) =>
  all.length <= FEW || layer === all[0] || (layer.type.kind === "existent" && !layer.type.domain);

export const hasMap = () => world.types.some((type) => type.show.x !== null && !isEvent(type));

/** @type {Page} */
export const map = {
  id: "map",
  title: "Map",
  icon: "M4 6.5l5-2 6 2 5-2v13l-5 2-6-2-5 2zM9 4.5v13M15 6.5v13",
  isOffered: hasMap,
  needs: "a type with an x and a y",
  open(root) {
    const atlas = new Atlas((mark) => set({ who: mark?.who ? keyOf(mark.who) : null }), notify);
    const [top, chosen, keys] = [h("div"), h("div", "standing"), h("div")];
    fill(
      root,
      top,
      h("div", "split stage", h("section", "card flush", atlas.element), h("section", "card panel", chosen, keys)),
    );
    return async () => {
      const { layers } = await ask("map", { window: atlas.viewport.window(), at: tick() });
      // The present's bounds too, so that the map holds still while a town grows.
      const latest = await ask("map", { window: [0, 0, -1, -1], at: world.now });
      const drawn = drawLayers(layers, (layer, setting) => get(`${setting}.${layer}`));
      const visible = drawn.filter((it) => (get(`show.${it.type.name}`) ?? String(isUsual(it, drawn))) === "true");
      const opened = drawn.length > FEW ? [get("layer") ?? drawn[0].type.name] : null;
      atlas.show(
        visible.flatMap((it) => it.marks),
        boundsOf([...layers, ...latest.layers].filter((layer) => visible.some((it) => it.type.name === layer.type))),
      );
      const thinned = layers.some((layer) => layer.grain) ? " Not all is drawn until you zoom in." : "";
      fill(
        top,
        heading(
          "Map",
          `As it was at ${when(tick())}. Point for details, click to select, drag and scroll to move.${thinned}`,
        ),
      );
      fill(
        keys,
        drawn
          .filter((it) => it.layer.total)
          .map((it) => key(it, visible.includes(it), opened?.includes(it.type.name) ?? true, atlas)),
      );
      await attempt(chosen, selected);
    };
  },
};

async function selected() {
  const who = selection();
  const type = typeNamed(who?.type ?? null);
  if (!who || !type || type.show.x === null) return null;
  const { life } = await lifeOf(who);
  const clear = h("button", { onclick: () => set({ who: null }) }, "Clear");
  return [h("div", "bar", h("h2", "", lifeLink(life.who)), clear), ...(await standing(life, type))];
}

/**
 * @param {Drawn} drawn
 * @param {boolean} isVisible
 * @param {boolean} isOpen Whether its settings and legend are shown.
 * @param {Atlas} atlas
 */
function key({ layer, type, colour, crowd, scale }, isVisible, isOpen, atlas) {
  const choose = (/** @type {string} */ setting) => (/** @type {string | null} */ value) =>
    set({ [`${setting}.${type.name}`]: value });
  const choices = (/** @type {string[]} */ names) =>
    /** @type {Choice[]} */ ([["", "nothing"], ...names.map((name) => [name, name])]);
  const box = h("input", {
    type: "checkbox",
    "aria-label": `Show ${type.name}`,
    checked: isVisible,
    onchange: () => choose("show")(String(!isVisible)),
  });
  const columns = type.columns.filter(
    (_, at) => ![type.show.x, type.show.y].includes(at) && (at > 0 || type.kind !== "existent"),
  );
  const settings = [
    columns.length > 0 &&
      menu("Colour", choices(columns.map((it) => it.name)), type.columns[colour ?? -1]?.name ?? "", choose("colour")),
    layer.crowds.length > 0 && menu("A dot per", choices(layer.crowds.map((it) => it.type)), crowd, choose("crowd")),
    legend(scale, (kind) => atlas.stress(kind)),
  ];
  const title = h(
    "h2",
    "",
    box,
    h(
      "button",
      {
        class: "plain",
        "aria-expanded": String(isVisible && isOpen),
        onclick: () => set({ layer: type.name, [`show.${type.name}`]: "true" }),
      },
      type.name,
    ),
    h("small", "", figure(layer.total)),
  );
  return h("div", { class: "layer", "data-type": type.name }, title, isVisible && isOpen && settings);
}
