// The world that is served, and what its types are good for.

import { call } from "./api.js";

/** @import { Cell, Ref, Type, World } from "./types.js" */

/** Filled before any page opens. */
export const world = /** @type {World} */ ({});

export async function loadWorld() {
  Object.assign(world, await call("world"));
  for (const type of world.types) {
    type.domain = type.kind === "domain";
    if (type.domain) type.kind = "existent";
  }
}

/** @param {string | null} name */
export const typeNamed = (name) => world.types.find((type) => type.name === name);

/** @param {Type} type */
export const isEvent = (type) => type.kind === "event" || type.kind === "pattern";

/** @param {string} written A column's type. */
export const baseOf = (written) => written.replace("?", "");

/** @param {string} written */
export const isNumeric = (written) => ["int", "float"].includes(baseOf(written));

/**
 * @param {Cell | undefined} cell
 * @returns {cell is Ref}
 */
export const isRef = (cell) => typeof cell === "object" && cell !== null;

/**
 * @param {Cell | undefined} a
 * @param {Cell | undefined} b
 */
export const isSame = (a, b) => (isRef(a) && isRef(b) ? a.type === b.type && a.id === b.id : a === b);

/** The types whose history is kept. */
export const recorded = () => world.types.filter((type) => !type.transient);

/**
 * @param {Type} type
 * @param {string} existent
 */
export const names = (type, existent) => type.columns.some((column) => baseOf(column.type) === existent);

/** The existents, with those that the most types name first. */
export function existents() {
  const weight = (/** @type {Type} */ existent) => world.types.filter((type) => names(type, existent.name)).length;
  return recorded()
    .filter((type) => type.kind === "existent")
    .sort((a, b) => weight(b) - weight(a));
}

/** The type that stands for the whole world in a chart. */
export const mainType = () => existents()[0] ?? recorded().find((type) => !isEvent(type)) ?? recorded().at(0);

/**
 * The existents that a type's references are to, in the order of its columns.
 * @param {Type} type
 */
export function referents(type) {
  const all = type.columns.map((column) => baseOf(column.type)).filter((name) => typeNamed(name)?.kind === "existent");
  return type.kind === "existent" ? [type.name, ...all] : all;
}

/**
 * Whether an existent has parents or children in any type.
 * @param {Type} existent
 */
export const hasFamily = (existent) =>
  recorded().some((type) => {
    // A domain that owns its own kind is no family.
    if (type.show.child === null || type.columns[type.show.parents[0]].name === type.owner) return false;
    if (type.kind === "existent" && type.show.child === 0) return type === existent;
    const held = baseOf(type.columns[type.show.child].type);
    return held === existent.name || (existent === existents()[0] && held === existent.columns[0].type);
  });

/** The words for each kind of type, in the order in which lists have them. */
export const KINDS = new Map([
  ["existent", "Existents"],
  ["relation", "Relations"],
  ["event", "Events"],
  ["affinity", "Affinities"],
  ["table", "Tables"],
  ["view", "Views"],
  ["pattern", "Patterns"],
]);
