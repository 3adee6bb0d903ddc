// Two worlds side by side: where they part, and how they differ at the tick.

import { ask, call, forget } from "../api.js";
import { Atlas } from "../charts/atlas.js";
import { curves } from "../charts/curve.js";
import { boundsOf, drawLayers } from "../charts/layers.js";
import { nthColour } from "../colours.js";
import { fill, h, whenChanged } from "../dom.js";
import { attempt, captioned, card, empty, failure, figure, heading, joined, menu, plain, swatch } from "../parts.js";
import { get, notify, set, tick, travel } from "../state.js";
import { when } from "../time.js";
import { run } from "../timeline.js";
import { isRef, isSame, loadWorld, mainType, recorded, typeNamed, world } from "../world.js";
import { typeChoices } from "./choices.js";
import { hasMap, isUsual } from "./map.js";

/** @import { Cell, Mismatch, Page, Side, World } from "../types.js" */

/** @type {Page} */
export const forks = {
  id: "forks",
  title: "Forks",
  icon: "M7 4v16M7 15c0-5 10-2 10-8V4M4.5 6.5L7 4l2.5 2.5M14.5 6.5L17 4l2.5 2.5",
  open(root) {
    const [top, form, bar, chart, rows] = [h("div"), forkForm(), h("div", "bar"), h("div"), h("div", "column")];
    const atlases = [0, 1].map(() => new Atlas(() => {}));
    const names = [h("h2"), h("h2")];
    const maps = h(
      "div",
      { class: "halves", hidden: !hasMap() },
      atlases.map((it, nth) => h("section", "card flush", names[nth], it.element)),
    );
    const [both, none, barChanged] = [
      h("div", "column", h("section", "card", bar, chart), maps, rows),
      h("div"),
      whenChanged(),
    ];
    fill(root, top, form.element, none, both);
    return async () => {
      const beside = world.beside;
      form.show();
      both.hidden = !beside;
      fill(
        none,
        !beside &&
          empty("One world so far", "Move the slider to a moment, change something above, and see what comes of it."),
      );
      if (!beside)
        return fill(top, heading("Forks", "A fork has the same history through a tick, and then goes its own way."));
      const [at, type] = [Math.min(tick(), beside.now), typeNamed(get("type")) ?? mainType()];
      const { first, groups } = await ask("diff", { at });
      const parting = first !== null && h("button", { class: "date", onclick: () => travel(first) }, when(first));
      const behind = beside.now < tick() && ` The second ends at ${when(beside.now)}.`;
      const hasRejoined = first !== null && at > first && groups.every((group) => group.tick === first);
      fill(
        top,
        heading("Forks", [
          ...(parting ? ["They first differ at ", parting, "."] : [`They are the same through ${when(at)}.`]),
          hasRejoined && ` At ${when(at)} they are alike again.`,
          behind,
        ]),
      );
      await barChanged(type?.name, () =>
        fill(
          bar,
          h("h2", "", `${type?.name} in each`),
          menu("Type", typeChoices(recorded()), type?.name ?? "", (type) => set({ type })),
        ),
      );
      if (type) await attempt(chart, () => populations(type.name, beside, first, chart));
      [world, beside].forEach((it, nth) => fill(names[nth], swatch(nthColour(nth)), it.name));
      if (hasMap()) await showMaps(atlases, at);
      const ticks = [...new Set(groups.map((group) => group.tick))];
      fill(
        rows,
        ticks.map((each) =>
          differences(
            groups.filter((group) => group.tick === each),
            each === first,
            beside,
          ),
        ),
      );
    };
  },
};

function forkForm() {
  const field = (/** @type {string} */ label, /** @type {string} */ placeholder) =>
    h("input", { "aria-label": label, placeholder, spellcheck: "false" });
  const [input, constant, seed] = [
    field("Input", `end ${mainType()?.name ?? "Person"}(7)`),
    field("Constant", "NAME=VALUE"),
    field("Seed", "same"),
  ];
  const [fork, more, status] = [
    h("button", "primary"),
    h("button", { type: "button", onclick: () => busy(catchUp) }),
    h("div", "status"),
  ];
  let [isBusy, isWanted] = [false, false];

  async function make() {
    const [name, ...value] = constant.value.split("=");
    const changes = { do: input.value ? [input.value] : [], set: name ? { [name.trim()]: value.join("=") } : {} };
    if (!/^\d*$/.test(seed.value.trim())) throw new Error("A seed is a whole number.");
    fill(status, "Copying the history…");
    await call("fork", { at: tick(), ...changes, seed: seed.value.trim() ? Number(seed.value) : undefined });
    forget();
    await loadWorld();
    await catchUp();
  }

  async function catchUp() {
    await run("beside", world.now - (world.beside?.now ?? 0), (report) => {
      fill(status, `At ${when(world.beside?.now ?? 0)}: ${report}`);
      return isWanted && element.isConnected;
    });
    set({ at: (world.beside?.now ?? 0) < world.now ? (world.beside?.now ?? 0) : null });
  }

  /** @param {() => Promise<void>} work */
  async function busy(work) {
    isWanted = !isBusy;
    if (isBusy) return;
    isBusy = true;
    show();
    await work().then(
      () => fill(status),
      (error) => fill(status, failure(error)),
    );
    isBusy = false;
    notify();
  }

  function show() {
    Object.assign(fork, { textContent: `Fork at ${when(tick())}`, disabled: isBusy });
    more.textContent = isBusy ? "Stop" : "Run it to the present";
    more.hidden = !isBusy && !(world.beside?.writable && world.beside.now < world.now);
  }

  const labelled = [
    ["Input", input],
    ["Constant", constant],
    ["Seed", seed],
  ].map(([label, box]) => h("label", "menu", h("span", "", label), box));
  const onsubmit = (/** @type {Event} */ event) => (event.preventDefault(), busy(make));
  const element = h("form", { class: "card fork", onsubmit }, labelled, fork, more, status);
  return { element, show };
}

/**
 * @param {string} type
 * @param {World} beside
 * @param {number | null} first
 * @param {HTMLElement} box
 */
async function populations(type, beside, first, box) {
  const at = Math.min(world.now, beside.now);
  // What they share is only the lead-in.
  const since = first === null ? 0 : Math.max(0, first - Math.max(2, Math.ceil((at - first) / 4)));
  const answers = await Promise.all(
    ["main", "beside"].map((which) => ask("population", { type, world: which, since, at })),
  );
  const series = answers.map(({ points }, nth) => ({
    name: [world, beside][nth].name,
    colour: nthColour(nth),
    points: nth ? points.filter((_, place) => first === null || (points[place + 1]?.[0] ?? Infinity) >= first) : points,
  }));
  return curves(series, {
    width: box.clientWidth,
    height: 210,
    hasZero: false,
    cursor: tick(),
    flag: first === null ? undefined : [first, "they part"],
  });
}

/**
 * @param {Atlas[]} atlases
 * @param {number} at
 */
async function showMaps(atlases, at) {
  const answers = await Promise.all(["main", "beside"].map((which) => ask("map", { world: which, at })));
  const bounds = boundsOf(answers.flatMap(({ layers }) => layers));
  answers.forEach(({ layers }, nth) =>
    atlases[nth].show(
      drawLayers(layers).flatMap((it, _, all) => (isUsual(it, all) ? it.marks : [])),
      bounds,
    ),
  );
}

/**
 * @param {Mismatch[]} groups Those of one tick.
 * @param {boolean} isFirst
 * @param {World} beside
 */
function differences(groups, isFirst, beside) {
  // A life that only the second world has cannot be opened.
  const side = (
    /** @type {Side} */ { total, rows },
    /** @type {Side} */ other,
    /** @type {string} */ name,
    /** @type {boolean} */ hasLinks,
  ) => {
    const type = typeNamed(name);
    // Of an existent, only the features that differ.
    const columns = (/** @type {Cell[]} */ row) => {
      const twin = other.rows.find((it) => isSame(it[0], row[0]));
      return [...row.keys()].filter((at) => type?.kind !== "existent" || !at || (twin && !isSame(twin[at], row[at])));
    };
    const show = (/** @type {Cell} */ cell, /** @type {number} */ at) =>
      isRef(cell) && !hasLinks ? new Text(plain(cell)) : captioned(cell, type?.columns[at]?.name);
    const lines = rows.slice(0, 3).map((row) => h("div", "", joined(columns(row).map((at) => show(row[at], at)))));
    return h(
      "td",
      "",
      total ? lines : h("span", "faint", "–"),
      total > 3 && h("small", "", `and ${figure(total - 3)} more`),
    );
  };
  const line = (/** @type {Mismatch} */ it) =>
    h(
      "tr",
      "",
      h("th", "", it.type, " ", h("small", "", it.verb)),
      side(it.main, it.beside, it.type, true),
      side(it.beside, it.main, it.type, false),
    );
  const heads = [world, beside].map((it, nth) =>
    h("th", "", swatch(nthColour(nth)), `Only ${it.name.startsWith("with ") ? "" : "in "}${it.name}`),
  );
  const title = `${isFirst ? "The first difference" : "What differs"}, at ${when(groups[0].tick)}`;
  return card(
    title,
    h("table", "differences", h("thead", "", h("tr", "", h("td"), heads)), h("tbody", "", groups.map(line))),
  );
}
