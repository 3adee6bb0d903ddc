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
/** @import { ColumnSummary, Page, Population, Type } from "../types.js" */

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
      const amount = type.columns[await amountOf(type)];
      const show = get("show") ?? (amount ? `total of ${amount.name}` : "count");
      await barChanged([type.name, show], () => fill(bar, chartBar(type, show)));
      ages.hidden = type.kind !== "existent" || type.domain;
      await Promise.all([
        attempt(chart, () => curve(type, show, chart)),
        attempt(tiles, () => counts(type)),
        ages.hidden || attempt(ages, () => agesOf(type)),
        attempt(columns, () => summaries(type)),
      ]);
    };
  },
};

/** The existents, and then the relations among the chief of them, and then events. */
function featured() {
  const isSocial = (/** @type {Type} */ type) => referents(type).filter((name) => name === mainType()?.name).length > 1;
  const rank = (/** @type {Type} */ type) => (type.kind === "relation" ? 0 : 2) + (isSocial(type) ? 0 : 1);
  const others = recorded().filter((type) => ["relation", "view", "affinity"].includes(type.kind));
  const all = [
    ...existents().slice(0, 3),
    ...others.sort((a, b) => rank(a) - rank(b)),
    ...existents().slice(3),
    ...recorded().filter((type) => type.kind === "event"),
  ];
  return all.filter((type) => type.changes !== 0 || type === mainType()).slice(0, TILES);
}

/**
 * The column whose total says more of a type than its count of rows: a domain's population, or the one number of a global
 * or of a view that counts. It is -1 if there is none.
 * @param {Type} type
 */
async function amountOf(type) {
  const population = type.summary.find((field) => field.kind === "population");
  // One that owns its own kind would count some members twice.
  if (population && !referents(type).includes(type.name, 1))
    return type.columns.findIndex((column) => column.name === population.name);
  const could =
    ["view", "affinity"].includes(type.kind) && type.columns.length === 1 && isNumeric(type.columns[0].type);
  return could && (await measure(type, "count", -1)).points.every(([, count]) => count <= 1) ? 0 : -1;
}

/**
 * @param {Type} type
 * @param {string} how `count`, or the `mean` or `total` of a column.
 * @param {number} column
 * @returns {Promise<Population>}
 */
async function measure(type, how, column) {
  const counts = await ask("population", { type: type.name, at: world.now });
  if (how === "count") return counts;
  const means = await ask("population", { type: type.name, column, at: world.now });
  // A large type has means at only some of the ticks.
  const byTick = new Map(means.points);
  const known = counts.points.filter(([at, count]) => !count || byTick.has(at));
  return how === "mean" ? means : { points: known.map(([at, count]) => [at, count * (byTick.get(at) ?? 0)]) };
}

/** @param {Type} chosen */
async function counts(chosen) {
  const tile = async (/** @type {Type} */ type) => {
    const [column, any] = [await amountOf(type), type.columns.length ? "_" : ""];
    const field = type.columns[column]?.name;
    const query = `n = ${field ? `sum(v) { ${type.name}(${field}: v)` : `count { ${type.name}(${any})`} at ${isEvent(type) ? `_t, _t <= ${tick()}` : tick()} }`;
    const { points } = await measure(type, field ? "total" : "count", column);
    const now = h("b", "", figure(Number((await ask("rows", { query, at: world.now })).rows[0][0])));
    const props = { class: "card tile", "aria-current": type === chosen && "true", "data-type": type.name };
    const [name, changes] = [
      h("span", "", type.name, " ", h("small", "", isEvent(type) ? "so far" : type.domain && field)),
      { type: type.name, show: null, by: null },
    ];
    return link("overview", changes, props, name, now, sparkline(points));
  };
  return Promise.all(featured().map(tile));
}

/**
 * @param {Type} type
 * @param {string} show
 */
function chartBar(type, show) {
  const numbers = type.columns.filter((column, at) => isNumeric(column.type) && (at > 0 || type.kind !== "existent"));
  const measures = ["count", ...["mean", "total"].flatMap((how) => numbers.map(({ name }) => `${how} of ${name}`))];
  return [
    h("h2", "", `${type.name} over time`),
    menu("Type", typeChoices(recorded()), type.name, (name) => set({ type: name, show: null, by: null })),
    numbers.length > 0 &&
      !isEvent(type) &&
      menu(
        "Show",
        measures.map((it) => [it, it]),
        show,
        (show) => set({ show }),
      ),
  ];
}

/**
 * @param {Type} type
 * @param {string} show
 * @param {HTMLElement} box
 */
async function curve(type, show, box) {
  const [how, field] = show.split(" of ");
  const column = type.columns.findIndex((it) => it.name === field);
  const { points, period } = await measure(type, column < 0 ? "count" : how, column);
  const name = period ? `in each ${duration(period).replace(/^1 /, "")}` : show;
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
  // Loaded data has kinds as texts, so only its values tell.
  const { columns } = await ask("summary", { type: type.name, at: tick() });
  const sides = (/** @type {number} */ at) =>
    baseOf(type.columns[at].type) === "text" && columns[at].commonest[0]?.[1] > 1 && columns[at].distinct > 1
      ? columns[at].distinct
      : variants(type.columns[at].type);
  const parting = type.columns.filter((_, at) => sides(at) <= 8);
  const column = type.columns.findIndex((it, at) => (get("by") === null ? sides(at) === 2 : it.name === get("by")));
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
    if (at === type.show.x || at === type.show.y) return null;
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
