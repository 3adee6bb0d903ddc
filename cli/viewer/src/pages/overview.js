// How many there are of each thing, how that has changed, and what they are like.

import { ask } from "../api.js";
import { histogram, pyramid, ranking } from "../charts/bars.js";
import { curves, sparkline } from "../charts/curve.js";
import { fill, h, link, whenChanged } from "../dom.js";
import { attempt, card, counted, empty, figure, heading, menu } from "../parts.js";
import { get, set, tick } from "../state.js";
import { duration, when } from "../time.js";
import { baseOf, existents, isEvent, isNumeric, mainType, recorded, referents, typeNamed, world } from "../world.js";
import { recently, typeChoices } from "./choices.js";

/** @import { Choice } from "../parts.js" */
/** @import { ColumnSummary, Page, Type } from "../types.js" */

const TILES = 6;

/** @type {Page} */
export const overview = {
  id: "overview",
  title: "Overview",
  icon: "M4 19V5M4 19h16M7.5 15l3.5-5 3 3 5-7",
  open(root) {
    const [top, tiles, bar, chart] = [h("div"), h("div", "tiles"), h("div", "bar"), h("div")];
    const [ages, columns, barChanged] = [h("section", "card"), h("div", "summaries"), whenChanged()];
    fill(root, top, tiles, h("div", "pair", h("section", "card", bar, chart), ages), columns);
    return async () => {
      const type = typeNamed(get("type")) ?? mainType();
      const span = `${when(world.first)} to ${when(world.now)} · ${duration(world.now - world.first)} of history`;
      const young = "Nothing has happened yet. The buttons below run the world on.";
      fill(top, heading(world.name, world.now ? [span, world.parent && ` · forked from ${world.parent}`] : young));
      if (!type) return fill(root, top, empty("No history", "This program has no type that keeps its past."));
      const mean = type.columns.findIndex((column) => column.name === get("mean"));
      await barChanged([type.name, mean], () => fill(bar, chartBar(type, mean)));
      ages.hidden = type.kind !== "existent";
      await Promise.all([
        attempt(chart, () => curve(type, mean, chart)),
        attempt(tiles, () => counts(type)),
        ages.hidden || attempt(ages, () => agesOf(type)),
        attempt(columns, () => summaries(type)),
      ]);
    };
  },
};

/** The existents, and then the relations among the chief of them. */
function featured() {
  const isSocial = (/** @type {Type} */ type) => referents(type).filter((name) => name === mainType()?.name).length > 1;
  const rank = (/** @type {Type} */ type) => (type.kind === "relation" ? 0 : 2) + (isSocial(type) ? 0 : 1);
  const others = recorded().filter((type) => ["relation", "view", "affinity"].includes(type.kind));
  const all = [...existents().slice(0, 3), ...others.sort((a, b) => rank(a) - rank(b)), ...existents().slice(3)];
  return all.slice(0, TILES);
}

/**
 * Whether a type is one number, such as a global or a view that counts. Its value says more than its count of rows.
 * @param {Type} type
 */
async function isGlobal(type) {
  const could =
    ["view", "affinity"].includes(type.kind) && type.columns.length === 1 && isNumeric(type.columns[0].type);
  return could && (await ask("population", { type: type.name, at: world.now })).points.every(([, count]) => count <= 1);
}

/** @param {Type} chosen */
async function counts(chosen) {
  const tile = async (/** @type {Type} */ type) => {
    const [isValue, any] = [await isGlobal(type), type.columns.length ? "_" : ""];
    const query = `n = ${isValue ? `sum(v) { ${type.name}(v)` : `count { ${type.name}(${any})`} at ${tick()} }`;
    const { points } = await ask("population", { type: type.name, column: isValue ? 0 : undefined, at: world.now });
    const now = h("b", "", figure(Number((await ask("rows", { query, at: world.now })).rows[0][0])));
    const props = { class: "card tile", "aria-current": type === chosen && "true", "data-type": type.name };
    const changes = { type: type.name, mean: isValue ? type.columns[0].name : null, by: null };
    return link("overview", changes, props, h("span", "", type.name), now, sparkline(points));
  };
  return Promise.all(featured().map(tile));
}

/**
 * @param {Type} type
 * @param {number} mean
 */
function chartBar(type, mean) {
  const numbers = type.columns.filter((column, at) => isNumeric(column.type) && (at > 0 || type.kind !== "existent"));
  /** @type {Choice[]} */
  const measures = [["", "count"], ...numbers.map(({ name }) => /** @type {Choice} */ ([name, `mean of ${name}`]))];
  return [
    h("h2", "", `${type.name} over time`),
    menu("Type", typeChoices(recorded()), type.name, (name) => set({ type: name, mean: null, by: null })),
    numbers.length > 0 &&
      !isEvent(type) &&
      menu("Show", measures, type.columns[mean]?.name ?? "", (name) => set({ mean: name || null })),
  ];
}

/**
 * @param {Type} type
 * @param {number} mean
 * @param {HTMLElement} box
 */
async function curve(type, mean, box) {
  const column = mean < 0 ? undefined : mean;
  const { points, period } = await ask("population", { type: type.name, column, at: world.now });
  const name = period
    ? `in each ${duration(period).replace(/^1 /, "")}`
    : mean < 0
      ? type.name
      : type.columns[mean].name;
  // A first period that is shorter than the rest would look like a dip.
  const whole = period && points.length > 1 && points[0][0] + 1 < period ? points.slice(1) : points;
  const drawn = curves([{ name, colour: "var(--accent)", points: whole }], {
    width: box.clientWidth,
    height: 290,
    cursor: tick(),
  });
  return [drawn, period ? h("small", "", `Occurrences ${name}.`) : null];
}

/** @param {Type} type */
async function agesOf(type) {
  const variants = (/** @type {string} */ written) =>
    baseOf(written) === "bool" ? 2 : (world.enums.find((it) => it.name === baseOf(written))?.variants.length ?? 99);
  const parting = type.columns.filter((column) => variants(column.type) <= 8);
  const column = type.columns.findIndex((it) => it.name === get("by"));
  const ages = await ask("ages", { type: type.name, column: column < 0 ? undefined : column, at: tick() });
  const choices = parting.map(({ name }) => /** @type {Choice} */ ([name, name]));
  const by =
    choices.length > (ages.by ? 1 : 0) &&
    menu("By", ages.by ? choices : [["", "nothing"], ...choices], ages.by ?? "", (by) => set({ by }));
  const drawn = ages.sides.length
    ? pyramid(ages, type.columns.find((it) => it.name === ages.by)?.type ?? "")
    : empty("None", `There is no ${type.name} at ${when(tick())}.`);
  return [h("div", "bar", h("h2", "", `Age in ${ages.unit}`), by), drawn];
}

/** @param {Type} type */
async function summaries(type) {
  const since = isEvent(type) ? recently(type) : undefined;
  const { matching, columns } = await ask("summary", { type: type.name, since, at: tick() });
  const span = since === undefined ? `at ${when(tick())}` : `from ${when(since)} to ${when(tick())}`;
  const summary = (/** @type {ColumnSummary} */ column, /** @type {number} */ at) => {
    if (column.histogram) {
      const mean = !column.tick && h("small", "", `mean ${figure(column.histogram.mean)}`);
      return card([column.name, mean], histogram(column.histogram, column.tick));
    }
    // Values that all differ have nothing to sum up.
    const isTelling = column.commonest[0]?.[1] > 1 || (matching > 0 && matching <= 5);
    return isTelling && card(column.name, ranking(column, type.columns[at]?.type ?? "", 5));
  };
  const title = h("h2", "", `${counted(matching, "row")} of ${type.name} ${span}`);
  return [h("div", "bar", title, link("tables", { type: type.name }, {}, "See the table")), columns.map(summary)];
}
