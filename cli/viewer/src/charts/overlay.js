// Turns domains into marks, and tells what each is made of.

import { GREY, heat, kindColour, scaleOf } from "../colours.js";
import { h, themed } from "../dom.js";
import { facts, figure, nameOf, plain } from "../parts.js";
import { selection } from "../state.js";
import { when } from "../time.js";
import { isSame, typeNamed } from "../world.js";

/** @import { Answers, Box, Cell, Domain, DomainLayer, Type } from "../types.js" */
/** @import { Mark } from "./atlas.js" */
/** @typedef {{ name: string, type: string, of: (domain: Domain) => Cell }} Measure What domains can be shaded by. */

const TERMS = /** @type {const} */ (["visibility", "gameplay", "narrative", "uncertainty", "importance", "cost"]);

/**
 * @param {Domain} domain
 * @param {string} name
 */
const fieldOf = (domain, name) =>
  domain.summary[typeNamed(domain.who.type)?.summary.findIndex((it) => it.name === name) ?? -1];

/**
 * @param {Type[]} types
 * @returns {Measure[]}
 */
export function measuresOf(types) {
  /** @type {Measure[]} */
  const all = [
    { name: "attention", type: "float", of: (domain) => domain.attention },
    { name: "state", type: "state", of: (domain) => domain.state },
  ];
  for (const { summary, columns } of types) {
    for (const { name, kind } of summary.filter((field) => !all.some((it) => it.name === field.name))) {
      const add = (/** @type {string} */ title, /** @type {(parts: Record<string, number>) => Cell} */ read) => {
        const of = (/** @type {Domain} */ domain) => {
          const field = fieldOf(domain, name) ?? null;
          return field !== null && typeof field === "object"
            ? (read(field) ?? null)
            : field === null
              ? null
              : Number(field);
        };
        all.push({ name: title, type: columns.find((it) => it.name === name)?.type ?? "", of });
      };
      add(name, (parts) =>
        kind === "bounds" ? parts.mean : Object.keys(parts).reduce((a, b) => (parts[a] >= parts[b] ? a : b)),
      );
      if (kind === "bounds") add(`width of ${name}`, (parts) => parts.hi - parts.lo);
    }
  }
  const terms = [...TERMS, /** @type {const} */ ("spent")].filter((name) => !all.some((it) => it.name === name));
  return [
    ...all,
    ...terms.map((name) => ({ name, type: "float", of: (/** @type {Domain} */ domain) => domain[name] })),
  ];
}

/**
 * @param {DomainLayer[]} layers
 * @param {Measure} measure
 * @param {Answers["domains"]["observer"]} observer
 */
export function overlayMarks(layers, measure, observer) {
  const scale = scaleOf(
    measure.type,
    layers.flatMap((layer) => layer.domains.map(measure.of)),
    heat,
  );
  const [selected, nowhere] = [selection(), layOut(layers)];
  /** @type {Map<string, number>} How many stand at each point. */
  const taken = new Map();
  /** @type {Mark[]} */
  const marks = layers.flatMap(({ type, grain, domains }) =>
    domains.map((domain) => {
      const [[x, y, size], value] = [domain.place ?? nowhere.places.get(domain) ?? [0, 0, 0], measure.of(domain)];
      const isTile = size > 0 && typeNamed(type)?.show.x !== null;
      const point = `${x + size / 2} ${y + size / 2}`;
      const nth = isTile ? 0 : (taken.get(point) ?? 0);
      if (!isTile) taken.set(point, nth + 1);
      const isAwake = domain.state !== "asleep";
      return {
        shape: isTile ? "tile" : "token",
        x: x + size / 2,
        y: y + size / 2,
        size: isTile ? Math.max(size, grain ?? 0) : 0,
        least: isTile ? undefined : isAwake ? 13 : domains.length > 3000 ? 4 : 9,
        // Those in one place make a spiral, as the seeds of a sunflower do.
        shift: [Math.cos(2.4 * nth), Math.sin(2.4 * nth)].map((it) => it * 9 * Math.sqrt(nth && nth + 1.5)),
        colour: value === null ? `${GREY}55` : scale.colour(value),
        kind: plain(value),
        ring: isSame(domain.who, selected) ? themed("--ink") : isAwake ? themed("--accent") : undefined,
        who: domain.who,
        tip: () => [h("strong", "", nameOf(domain.who)), describe(domain)],
      };
    }),
  );
  marks.sort((a, b) => b.size - a.size || Number(Boolean(a.ring)) - Number(Boolean(b.ring)));
  const stars = (observer?.places ?? []).map(([x, y, size]) => {
    // It stands just above its place, so as not to hide what is there.
    const [tip, shift] = [() => h("strong", "", observer?.type), [0, -14]];
    return /** @type {Mark} */ ({
      shape: "observer",
      x: x + size / 2,
      y: y + size / 2,
      size: 0,
      least: 22,
      shift,
      colour: themed("--ink"),
      tip,
    });
  });
  const [xs, ys] = [[...stars, ...nowhere.corners].map((it) => it.x), [...stars, ...nowhere.corners].map((it) => it.y)];
  /** @type {Box | null} */
  const bounds = xs.length ? [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)] : null;
  return { marks: [...marks, ...stars], scale, bounds };
}

/**
 * Rows for the domains that have no place, below those that have one, and each type apart.
 * @param {DomainLayer[]} layers
 */
function layOut(layers) {
  const boxes = layers.flatMap(({ bounds }) => (bounds ? [bounds] : []));
  const groups = layers.map(({ domains }) => domains.filter((domain) => !domain.place)).filter((group) => group.length);
  const across = Math.max(24, Math.ceil(Math.sqrt(1.5 * groups.flat().length)));
  const left = boxes.length ? Math.min(...boxes.map((box) => box[0])) : 0;
  const gap = (Math.max(left, ...boxes.map((box) => box[2])) - left) / across || 1;
  const top = boxes.length ? Math.max(...boxes.map((box) => box[3])) + 2 * gap : 0;
  /** @type {Map<Domain, number[]>} */
  const places = new Map();
  let y = top;
  for (const group of groups) {
    group.sort((a, b) => a.who.id.localeCompare(b.who.id, "en", { numeric: true }));
    group.forEach((domain, nth) =>
      places.set(domain, [left + gap * (nth % across), y + gap * Math.floor(nth / across), 0]),
    );
    y += gap * (Math.ceil(group.length / across) + 1);
  }
  return {
    places,
    corners: groups.length
      ? [
          { x: left, y: top },
          { x: left + across * gap, y },
        ]
      : [],
  };
}

/**
 * Its state and the reason for it, its summary, and each term of its score.
 * @param {Domain} domain
 */
export function describe(domain) {
  const type = typeNamed(domain.who.type);
  const fields = (type?.summary ?? []).map(({ name, kind }, at) => {
    const value = domain.summary[at];
    if (value === null || typeof value !== "object")
      return /** @type {[string, string]} */ ([name, figure(Number(value))]);
    const shares = Object.entries(value)
      .filter(([, count]) => count)
      .sort((a, b) => b[1] - a[1]);
    const colour = (/** @type {string} */ variant) =>
      kindColour(type?.columns.find((it) => it.name === name)?.type ?? "", variant);
    const parts = shares.map(([variant, count]) =>
      h("i", { style: { flex: String(count), background: colour(variant) } }),
    );
    const text =
      kind === "bounds"
        ? h("span", "", figure(value.mean), " ", h("small", "", `in ${figure(value.lo)} to ${figure(value.hi)}`))
        : h(
            "span",
            "",
            shares.map(([variant, count]) => `${variant} ${figure(count)}`).join(", "),
            h("span", "shares", parts),
          );
    return /** @type {[string, Node]} */ ([name, text]);
  });
  const [interests, rest] = [TERMS.slice(0, 3), TERMS.slice(3)].map((terms) =>
    terms.map((term) => `${term} ${figure(domain[term])}`),
  );
  return h(
    "div",
    "domain",
    h(
      "p",
      "",
      h("span", `state ${domain.state}`, domain.state),
      ` since ${when(domain.since)}: ${domain.why.replace(/\S*\//g, "")}`,
    ),
    facts([...fields, ["attention", figure(domain.attention)], ["spent", figure(domain.spent)]]),
    h("small", "", `attention = max(${interests.join(", ")}) × ${rest[0]} × ${rest[1]} ÷ ${rest[2]}`),
  );
}
