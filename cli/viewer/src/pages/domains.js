// The domain overlay: what is awake and why, over the map. A click moves the observer.

import { ask, call } from "../api.js";
import { Atlas } from "../charts/atlas.js";
import { legend } from "../charts/bars.js";
import { boundsOf, drawLayers } from "../charts/layers.js";
import { describe, measuresOf, overlayMarks, reasonOf, surroundings, titleOf } from "../charts/overlay.js";
import { mixed } from "../colours.js";
import { fill, h, themed, whenChanged } from "../dom.js";
import { failure, figure, heading, lifeLink, menu, segments } from "../parts.js";
import { get, keyOf, notify, selection, set, tick } from "../state.js";
import { run } from "../timeline.js";
import { isSame, typeNamed, world } from "../world.js";

/** @import { Mark } from "../charts/atlas.js" */
/** @import { Choice } from "../parts.js" */
/** @import { Domain, DomainLayer, Page } from "../types.js" */

/** A tick for the move, one for the rules to see it, and one for the domains to wake. */
const REACTION = 3;
const LISTED = 60;

const observerType = () => world.types.find((type) => type.show.observer);
const clickMoves = () => Boolean(observerType()) && world.writable && get("click") !== "select";

/** @type {Page} */
export const domains = {
  id: "domains",
  title: "Domains",
  icon: "M4 4h16v16H4zM12 4v16M4 12h16M16 12v8M12 16h8",
  isOffered: () => world.types.some((type) => type.domain),
  needs: "a domain",
  open(root) {
    const [top, note, trouble, panel, topChanged] = [
      h("div"),
      h("span"),
      h("div"),
      h("section", "card panel"),
      whenChanged(),
    ];
    const atlas = new Atlas((mark, point) => {
      fill(trouble);
      if (clickMoves()) move(mark, point).catch((error) => fill(trouble, failure(error)));
      else set({ who: mark?.who ? keyOf(mark.who) : null });
    }, notify);
    const scale = h("div", "card scale");
    fill(root, top, trouble, h("div", "split stage", h("section", "card flush", atlas.element, scale), panel));
    return async () => {
      const request = { window: atlas.viewport.window(), at: tick() };
      const [{ layers, observer }, map] = await Promise.all([ask("domains", request), ask("map", request)]);
      const measures = measuresOf(world.types);
      const measure = measures.find((it) => it.name === get("shade")) ?? measures[0];
      const visible = layers.filter(({ type }) => get(`hide.${type}`) === null);
      const overlay = overlayMarks(visible, measure, observer);
      const isDrawnOver = (/** @type {string} */ name) =>
        typeNamed(name)?.domain && typeNamed(name)?.show.size === null;
      const lowest = drawLayers(
        map.layers.filter(({ type }) => !isDrawnOver(type) && !typeNamed(type)?.show.observer),
      ).slice(0, 1);
      const ground = lowest.map(({ layer }) => layer);
      const paper = themed("--card");
      const backdrop = lowest.flatMap(({ marks }) =>
        marks.map((mark) => ({ ...mark, colour: mixed(mark.colour, paper, 32), text: "", crowd: 0 })),
      );
      const near = get("view") === "near" ? surroundings(layers, observer) : null;
      atlas.show([...backdrop, ...overlay.marks], near ?? boundsOf([...layers, ...ground, overlay]));
      await topChanged([measure.name, clickMoves(), get("view")], () =>
        fill(top, heading("Domains", note, controls(measures, measure.name, atlas))),
      );
      fill(note, advice());
      fill(
        scale,
        h("h3", "", measure.name),
        legend(overlay.scale, (kind) => atlas.stress(kind), 8),
        h("small", "", h("i", "swatch ring"), "awake", observer?.places.length ? "\u2003★ observer" : ""),
      );
      fill(panel, chosen(layers), census(layers), wakeful(visible));
    };
  },
};

function advice() {
  if (!observerType()) return "To move an observer with a click, name it, as in “show Walker(observer);”.";
  if (!clickMoves()) return "Click a domain to select it.";
  return tick() < world.now
    ? "Go to the present to move the observer."
    : `A click moves ${observerType()?.name} there, and runs${world.saved ? " and saves" : ""} ${REACTION} ticks.`;
}

/**
 * @param {{ name: string }[]} measures
 * @param {string} shade
 * @param {Atlas} atlas
 */
function controls(measures, shade, atlas) {
  /** @type {Choice[]} */
  const views = [
    ["", "World"],
    ["near", "Close up"],
  ];
  const look = (/** @type {string} */ view) => ((atlas.viewport.isFitting = true), set({ view: view || null }));
  /** @type {Choice[]} */
  const clicks = [
    ["move", "Move"],
    ["select", "Select"],
  ];
  return [
    menu(
      "Shade",
      measures.map(({ name }) => [name, name]),
      shade,
      (shade) => set({ shade }),
    ),
    segments(views, get("view") ?? "", look),
    observerType() &&
      world.writable &&
      h(
        "span",
        "menu",
        h("span", "", "Click to"),
        segments(clicks, clickMoves() ? "move" : "select", (click) => set({ click })),
      ),
  ];
}

/**
 * @param {Mark | undefined} mark
 * @param {[number, number]} point
 */
async function move(mark, point) {
  // A token is a small target, and a click on it means its very place.
  const [x, y] = mark && mark.shape !== "tile" ? [mark.x, mark.y] : point;
  const { columns = [], show } = observerType() ?? {};
  // Tiles that have a size begin at their `x` and `y`, and others are centred there.
  const isFloored =
    columns[show?.x ?? -1]?.type.startsWith("int") && world.types.some((type) => type.show.size !== null);
  await call("observe", {
    x: isFloored ? Math.floor(x) : x,
    y: isFloored ? Math.floor(y) : y,
    on: mark?.who,
    at: tick(),
  });
  await run("main", REACTION, () => true).finally(() => set({ at: null }));
}

/** @param {DomainLayer[]} layers */
function chosen(layers) {
  const domain = layers.flatMap((layer) => layer.domains).find(({ who }) => isSame(who, selection()));
  const clear = h("button", { onclick: () => set({ who: null }) }, "Clear");
  return domain && h("div", "standing", h("div", "bar", h("h2", "", lifeLink(domain.who)), clear), describe(domain));
}

/** @param {DomainLayer[]} layers */
function census(layers) {
  const states = ["awake", "sampled", "asleep"];
  const line = (/** @type {DomainLayer} */ { type, states: counts }) => {
    const isVisible = get(`hide.${type}`) === null;
    const box = h("input", {
      type: "checkbox",
      checked: isVisible,
      onchange: () => set({ [`hide.${type}`]: isVisible ? "" : null }),
    });
    const cells = states.map((state) => h("td", counts[state] ? "" : "faint", figure(counts[state] ?? 0)));
    return h("tr", { "data-type": type }, h("th", "", h("label", "", box, type)), cells);
  };
  const heads = h(
    "tr",
    "",
    h("td"),
    states.map((state) => h("td", "", h("small", "", state))),
  );
  return h("table", "census", heads, layers.filter((layer) => layer.domains.length).map(line));
}

/** @param {DomainLayer[]} layers */
function wakeful(layers) {
  const awake = layers.flatMap((layer) => layer.domains).filter((domain) => domain.state !== "asleep");
  const entry = (/** @type {Domain} */ domain) => {
    const { who, state } = domain;
    const name = h("button", { class: "plain", onclick: () => set({ who: keyOf(who) }) }, titleOf(domain));
    return h("li", "", name, h("span", `state ${state}`, state), h("small", "", reasonOf(domain)));
  };
  const rest = awake.length > LISTED && h("li", "faint", `and ${figure(awake.length - LISTED)} more`);
  const listed = awake
    .sort((a, b) => b.attention - a.attention)
    .slice(0, LISTED)
    .map(entry);
  return [
    h("h2", "", "Why each is awake"),
    awake.length ? h("ul", "wakeful", listed, rest) : h("p", "faint", "All are asleep."),
  ];
}
