// What pages choose when the address does not say.

import { ask } from "../api.js";
import { keyOf, selection, settle, tick } from "../state.js";
import { KINDS, isEvent, isRef, typeNamed, world } from "../world.js";

/** @import { Choice } from "../parts.js" */
/** @import { Ref, Type } from "../types.js" */

/** About how many of an event's latest rows are read, unless all are asked for. */
const RECENT = 200_000;

/**
 * @param {Type[]} types
 * @returns {Choice[]}
 */
export const typeChoices = (types) =>
  [...KINDS].flatMap(([kind, group]) =>
    types.filter((type) => type.kind === kind).map((type) => /** @type {Choice} */ ([type.name, type.name, group])),
  );

/**
 * The tick from which an event has about so many rows, if it occurs evenly.
 * @param {Type} type
 */
export function recently(type, rows = RECENT) {
  const ticks = (rows / (type.changes || 1)) * world.now;
  return isEvent(type) && (type.changes ?? 0) > rows ? Math.max(0, Math.floor(tick() - ticks)) : 0;
}

/**
 * The selection if it is of one of these types. Otherwise it becomes someone who was there at the tick, and had been
 * for long enough to have a story.
 * @param {Type[]} types
 * @returns {Promise<Ref | null>}
 */
export async function someone(types) {
  const chosen = selection();
  if (chosen && types.some((type) => type === typeNamed(chosen.type))) return chosen;
  // One with a name makes a better first life than one with only an id.
  for (const { name } of types.toSorted(
    (a, b) => Number(!a.show.label.length) - Number(!b.show.label.length) || Number(a.domain) - Number(b.domain),
  )) {
    const query = `${name}(p) during (_s, _e) order by _s > ${tick()}, _e <= ${tick()}, _s == 0, _s limit 1`;
    const who = (await ask("rows", { query, at: world.now })).rows[0]?.[0];
    if (!isRef(who)) continue;
    settle("who", keyOf(who));
    return who;
  }
  return null;
}
