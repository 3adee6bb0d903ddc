// Turns domains into marks, and tells what each is made of.

import { heat, kindColour, mixed, scaleOf } from "../colours.js";
import { h, themed } from "../dom.js";
import { brief, facts, figure, nameOf, plain } from "../parts.js";
import { selection } from "../state.js";
import { when } from "../time.js";
import { baseOf, isSame, typeNamed } from "../world.js";
import { huddle } from "./atlas.js";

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
 * How many owners are above a type, not counting its own kind.
 * @param {string} name
 * @returns {number}
 */
function depthOf(name) {
  const { owner, columns = [] } = typeNamed(name) ?? {};
  const above = baseOf(columns.find((column) => column.name === owner)?.type ?? name);
  return above === name ? 0 : 1 + depthOf(above);
}

/** @param {Domain} domain Why it is as it is, without the folders of files or the whole of long ids. */
export const reasonOf = ({ why }) =>
  why.replace(/\S*\//g, "").replace(/\d+/g, (id) => brief(id).replace("…", "…\u2060"));

/** @param {Domain} domain */
export const titleOf = ({ who, kind }) => [nameOf(who), " ", kind && h("small", "", plain(kind))];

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
    // A few domains have most of the attention.
    (share) => heat(measure.name === "attention" ? Math.sqrt(share) : share),
  );
  const [selected, nowhere] = [selection(), layOut(layers)];
  const [quiet, accent, ink] = [`${themed("--ink")}38`, themed("--accent"), themed("--ink")];
  const marks = layers.flatMap(({ type, grain, domains }) => {
    const most = Math.max(8, 17 - 4 * depthOf(type));
    /** @type {Mark[]} */
    const marks = domains.map((domain) => {
      const [[x, y, size], value] = [domain.place ?? nowhere.places.get(domain) ?? [0, 0, 0], measure.of(domain)];
      const [isTile, isAwake] = [size > 0 && typeNamed(type)?.show.x !== null, domain.state !== "asleep"];
      // The ground shows through where there is nothing to say.
      const isBlank = value === null || (measure.name === "attention" && value === 0 && !isAwake);
      return {
        shape: isTile ? "tile" : "token",
        x: x + size / 2,
        y: y + size / 2,
        size: Math.max(size, grain ?? 0),
        least: isAwake ? 7 : 2.5,
        most: isTile ? undefined : most,
        colour: !isBlank
          ? isTile
            ? mixed(scale.colour(value), "transparent", 28)
            : scale.colour(value)
          : isTile
            ? "transparent"
            : quiet,
        kind: plain(value),
        text: isAwake && !isTile ? (domain.who.label ?? (domain.kind === null ? type : plain(domain.kind))) : "",
        ring: isSame(domain.who, selected) ? ink : isAwake ? accent : undefined,
        who: domain.who,
        tip: () => [h("strong", "", titleOf(domain)), describe(domain)],
      };
    });
    huddle(
      marks.filter((mark) => mark.shape === "token"),
      0,
    );
    return marks;
  });
  const height = (/** @type {Mark} */ mark) => (mark.shape === "tile" ? -mark.size : Number(Boolean(mark.ring)));
  marks.sort((a, b) => height(a) - height(b));
  const stars = (observer?.places ?? []).map(([x, y, size]) => {
    // It stands just above its place, so as not to hide what is there.
    const [tip, look] = [
      () => h("strong", "", observer?.type),
      { size: Infinity, most: 22, shift: [0, -0.6], colour: ink },
    ];
    return /** @type {Mark} */ ({ shape: "observer", x: x + size / 2, y: y + size / 2, ...look, tip });
  });
  const [xs, ys] = [[...stars, ...nowhere.corners].map((it) => it.x), [...stars, ...nowhere.corners].map((it) => it.y)];
  /** @type {Box | null} */
  const bounds = xs.length ? [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)] : null;
  return { marks: [...marks, ...stars], scale, bounds };
}

/**
 * A box around the observer, or else the domain with the most attention, that holds most of what is awake near it.
 * @param {DomainLayer[]} layers
 * @param {Answers["domains"]["observer"]} observer
 * @returns {Box | null}
 */
export function surroundings(layers, observer) {
  const middle = (/** @type {number[]} */ [x, y, size]) => [x + size / 2, y + size / 2];
  const placed = layers.flatMap((layer) => layer.domains).sort((a, b) => b.attention - a.attention);
  const points = placed.flatMap(({ place, attention, state }) =>
    place ? [{ at: middle(place), isLive: attention > 0 || state !== "asleep" }] : [],
  );
  const [x, y] = observer?.places.length ? middle(observer.places[0]) : (points[0]?.at ?? []);
  const distances = (/** @type {typeof points} */ some) =>
    some
      .map(({ at }) => Math.max(Math.abs(at[0] - x), Math.abs(at[1] - y)))
      .filter(Boolean)
      .sort((a, b) => a - b);
  const [live, all] = [distances(points.filter((it) => it.isLive)), distances(points)];
  const radius = 1.15 * Math.max(live[Math.floor(0.7 * live.length)] ?? 0, all[Math.min(24, all.length - 1)] ?? 0);
  return radius ? [x - radius, y - radius, x + radius, y + radius] : null;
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
        ? h(
            "span",
            "",
            figure(value.mean),
            " ",
            value.hi > value.lo && h("small", "", `in ${figure(value.lo)} to ${figure(value.hi)}`),
          )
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
    h("p", "", h("span", `state ${domain.state}`, domain.state), ` since ${when(domain.since)}: ${reasonOf(domain)}`),
    facts([...fields, ["attention", figure(domain.attention)], ["spent", figure(domain.spent)]]),
    h("small", "", `attention = max(${interests.join(", ")}) × ${rest[0]} × ${rest[1]} ÷ ${rest[2]}`),
  );
}
