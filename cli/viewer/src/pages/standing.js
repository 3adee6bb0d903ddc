// How things stood for an existent at the tick: its features, and the rows that name it.

import { ask, isAbandoned } from "../api.js";
import { roleName } from "../charts/lanes.js";
import { features } from "../charts/layers.js";
import { h } from "../dom.js";
import { figure, joined, shown, whyLink } from "../parts.js";
import { tick, travel } from "../state.js";
import { duration, when } from "../time.js";
import { isSame, typeNamed, world } from "../world.js";

/** @import { Life, Ref, Tie, Type } from "../types.js" */

/**
 * A whole life, and the tick as of which it is known. A domain's child that now sleeps is only known from when it was awake.
 * @param {Ref} who
 */
export async function lifeOf(who) {
  const asOf = async (/** @type {number} */ at) => ({ life: await ask("life", { who, at }), known: at });
  return asOf(world.now).catch((error) =>
    isAbandoned(error) || !typeNamed(who.type)?.owner ? Promise.reject(error) : asOf(tick()),
  );
}

/**
 * @param {Life} life
 * @param {Type} type
 */
export async function standing({ who, start, end, row: latest }, type) {
  const at = tick();
  if (at < start || (end !== "eschaton" && at >= end)) {
    const [state, target] = at < start ? ["Not there yet", start] : ["Gone", Number(end) - 1];
    const button = h(
      "button",
      { onclick: () => travel(target) },
      at < start ? "Go to the start" : "Go to the last tick",
    );
    return [h("div", "bar", h("h2", "", state), button), h("h3", "", "Last features"), features(type, latest)];
  }
  const { row, ties } = await ask("ties", { who, at, limit: 6 });
  const born = type.show.born === null ? start : Number(latest[type.show.born] ?? start);
  const lists = (/** @type {string[]} */ kinds) =>
    kinds.flatMap((kind) => ties.filter((tie) => typeNamed(tie.type)?.kind === kind)).map((tie) => list(who, tie));
  const views = lists(["view"]);
  return [
    h("h2", "", when(at), h("small", "", `${duration(at - born)} old`)),
    features(type, row ?? latest),
    lists(["relation", "existent", "table", "affinity"]),
    views.length > 0 && h("details", "", h("summary", "", "Views"), views),
  ];
}

/**
 * @param {Ref} who
 * @param {Tie} tie
 */
function list(who, { type: name, total, rows, facts }) {
  const type = typeNamed(name);
  const isAmbiguous = type?.kind === "existent" || type?.columns[0].type.startsWith(who.type);
  const hasBothWays = rows.some((row) => !isSame(row[0], who));
  const line = (/** @type {Tie["rows"][0]} */ whole, /** @type {number} */ nth) => {
    const own = whole.findIndex((cell) => isSame(cell, who));
    const others = type?.kind === "existent" ? whole.slice(0, 1) : whole.filter((_, at) => at !== own);
    const role =
      type && (own > 0 || hasBothWays) && isAmbiguous && h("small", "", roleName(type.columns[own].name, type));
    return h(
      "li",
      "",
      h("span", "", others.length ? joined(others.map((cell) => shown(cell))) : "yes", " ", role),
      whyLink(facts[nth]),
    );
  };
  const rest = total > rows.length && h("li", "faint", `and ${figure(total - rows.length)} more`);
  return h("div", { class: "tie", "data-type": name }, h("h3", "", name), h("ul", "", rows.map(line), rest));
}
