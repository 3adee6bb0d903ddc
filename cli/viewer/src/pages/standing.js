// How things stood for an existent at the tick: its features, and the rows that name it.

import { ask, isAbandoned } from "../api.js";
import { features } from "../charts/layers.js";
import { h } from "../dom.js";
import { captioned, figure, joined, whyLink } from "../parts.js";
import { tick, travel } from "../state.js";
import { duration, when } from "../time.js";
import { baseOf, isSame, typeNamed, world } from "../world.js";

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
 * The word before the others in a row: what the first of them is, or which way the tie goes.
 * @param {Type} type
 * @param {number} own The subject's column.
 * @param {number[]} peers The columns that could have been.
 */
function roleOf(type, own, peers) {
  if (type.kind === "existent") return `${type.columns[own].name} of`;
  if (type.symmetric || peers.length < 2) return "";
  const other = type.columns[own ? 0 : 1].name;
  return other.length > 1 ? other : own ? "from" : "to";
}

/**
 * @param {Ref} who
 * @param {Tie} tie
 */
function list(who, { type: name, total, rows, facts }) {
  const type = typeNamed(name);
  const peers = [...(type?.columns.keys() ?? [])].filter((at) => baseOf(type?.columns[at].type ?? "") === who.type);
  const line = (/** @type {Tie["rows"][0]} */ whole, /** @type {number} */ nth) => {
    const own = whole.findIndex((cell) => isSame(cell, who));
    const others = type?.kind === "existent" ? [0] : [...whole.keys()].filter((at) => at !== own);
    const cells = others.map((at) => captioned(whole[at], type?.columns[at].name));
    const role = type && roleOf(type, own, peers);
    return h(
      "li",
      "",
      h("span", "", role && [h("small", "", role), " "], cells.length ? joined(cells) : "yes"),
      whyLink(facts[nth]),
    );
  };
  const rest = total > rows.length && h("li", "faint", `and ${figure(total - rows.length)} more`);
  return h("div", { class: "tie", "data-type": name }, h("h3", "", name), h("ul", "", rows.map(line), rest));
}
