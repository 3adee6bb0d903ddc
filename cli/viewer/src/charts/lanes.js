// The lanes of a life: a bar for what lasted, a dot for what occurred, and a shaded strip for what occurred often.

import { ask } from "../api.js";
import { kindColour } from "../colours.js";
import { fill, h } from "../dom.js";
import { counted, facts, figure, plain, shown, whyLink } from "../parts.js";
import { travel } from "../state.js";
import { duration, when } from "../time.js";
import { showPopup, tipped } from "../tooltip.js";
import { isRef, isSame } from "../world.js";

/** @import { Episode, Lane, Ref, Type } from "../types.js" */
/** @typedef {{ first: number, last: number, width: number, known: number }} Scale The ticks that a lane covers, its pixels, and the tick as of which the life is known. */

const LISTED = 600;
const MAX_DOTS = 120;

/** A lane that needs more rows than this is drawn thin, without words, until it is opened. */
const MAX_ROWS = 5;
const LETTER = 6.4;

/**
 * @param {Ref} who
 * @param {Type} type
 * @param {Scale} scale
 */
export async function lanesOf(who, type, scale) {
  const { lanes } = await ask("episodes", { who, type: type.name, limit: LISTED, at: scale.known });
  return lanes.flatMap((lane) => {
    const [name, colour] = [lane.kind.split(".").at(-1) ?? "", kindColour("lane", type.name)];
    if (lane.total > (lane.episodes[0].end === null ? MAX_DOTS : LISTED)) return [shaded(name, lane, colour, scale)];
    const role = (/** @type {Episode} */ it) =>
      lane.kind.includes(".")
        ? ""
        : (it.feature ?? type.columns[it.row.findIndex((cell) => isSame(cell, who))]?.name ?? "");
    const place = (/** @type {string} */ name) => type.columns.findIndex((it) => it.name === name);
    const roles = [...new Set(lane.episodes.map(role))].sort((a, b) => place(a) - place(b));
    const isAmbiguous = !type.symmetric && type.columns.filter((it) => it.type.startsWith(who.type)).length > 1;
    return roles.map((each) => {
      const episodes = lane.episodes.filter((it) => role(it) === each);
      return packed([name, each && (isAmbiguous || type.kind === "existent") ? roleName(each, type) : ""], episodes, {
        who,
        type,
        colour,
        scale,
      });
    });
  });
}

/**
 * A column with a name such as `a` says only which way a tie goes.
 * @param {string} column
 * @param {Type} type
 */
const roleName = (column, type) =>
  column.length > 1
    ? /^(to|from|by|of|with)$/.test(column)
      ? `(${column})`
      : `as ${column}`
    : type.columns[0].name === column
      ? "to"
      : "from";

/**
 * @param {string} name
 * @param {Lane} lane
 * @param {string} colour
 * @param {Scale} scale
 */
function shaded(name, { total, periods }, colour, { first, last }) {
  const [most, length] = [Math.max(...periods), (last - first) / periods.length];
  const cell = (/** @type {number} */ count, /** @type {number} */ nth) =>
    h("i", {
      style: { opacity: String(count && 0.12 + (0.88 * count) / most) },
      ...tipped(() => [
        h("strong", "", `${when(first + nth * length)} to ${when(first + (nth + 1) * length)}`),
        counted(count, "time"),
      ]),
    });
  const title = h("div", "name", name, h("small", "", figure(total)));
  return h("div", { class: "lane", style: { "--colour": colour } }, title, h("div", "shades", periods.map(cell)));
}

/** @typedef {{ who: Ref, type: Type, colour: string, scale: Scale }} Setting */

/**
 * @param {[string, string]} title
 * @param {Episode[]} episodes
 * @param {Setting} setting
 */
function packed([name, role], episodes, setting) {
  const track = h("div", "track");
  const lane = h("div", { class: "lane", "data-kind": name, style: { "--colour": setting.colour } });
  const isCrowded = lay(track, episodes, setting, true) > (episodes[0].end === null ? 2 : MAX_ROWS);
  let isOpen = !isCrowded;
  const onclick = (/** @type {Event} */ event) => {
    event.stopPropagation();
    lay(track, episodes, setting, (isOpen = !isOpen));
  };
  if (isCrowded) lay(track, episodes, setting, false);
  const count = isCrowded && h("button", { onclick, title: "Show or hide the names" }, figure(episodes.length));
  fill(lane, h("div", { class: "name", title: `${name} ${role}` }, name, h("small", "", role), count), track);
  return lane;
}

/**
 * Puts each episode in the first row that has room for it, and gives the count of rows.
 * @param {HTMLElement} track
 * @param {Episode[]} episodes
 * @param {Setting} setting
 * @param {boolean} hasWords
 */
function lay(track, episodes, setting, hasWords) {
  const { first, last, width } = setting.scale;
  const x = (/** @type {number} */ at) => width * Math.max(0, Math.min(1, (at - first) / (last - first)));
  const isDots = episodes[0].end === null;
  /** @type {[number, number][][]} */
  const rows = [];
  const placed = episodes.map((episode) => {
    const left = x(episode.start);
    const right =
      episode.end === null ? left + 4 : Math.max(left + 2, x(episode.end === "eschaton" ? last : episode.end));
    const text = hasWords ? words(episode, setting.who) : "";
    const room = text.length * LETTER + 12;
    const side =
      !text || right - left >= room ? "inside" : right + room <= width ? "after" : left >= room ? "before" : "inside";
    const [from, to] = [left - (side === "before" ? room : 0), right + (side === "after" ? room : 0)];
    const free = isDots && !text ? 0 : rows.findIndex((row) => row.every(([a, b]) => to <= a || from >= b));
    const row = free < 0 ? rows.length : free;
    (rows[row] ??= []).push([from, to]);
    return { episode, left, right, text, side, row };
  });
  const pitch = hasWords || isDots ? 21 : Math.max(1.5, Math.min(5, 70 / rows.length));
  const mark = (/** @type {typeof placed[0]} */ { episode, left, right, text, side, row }) => {
    const size = isDots ? null : { width: `${right - left}px`, height: `${hasWords ? 18 : Math.max(1, pitch - 1)}px` };
    const props = {
      class: `${isDots ? "dot" : "span"} ${side}`,
      style: { left: `${left}px`, top: `${row * pitch}px`, ...size },
      onclick: (/** @type {MouseEvent} */ event) => showPopup(event, details(episode, setting), actions(episode)),
      ...tipped(() => details(episode, setting)),
    };
    return h("button", props, text && h("span", "", text));
  };
  fill(track, placed.map(mark));
  track.style.height = `${rows.length * pitch}px`;
  return rows.length;
}

/**
 * Whom and what an episode is about. Numbers say little beside names, so they are left to the tooltip.
 * @param {Episode} episode
 * @param {Ref} who
 */
function words({ row }, who) {
  const others = row.filter((cell) => !isSame(cell, who) && cell !== null);
  const named = others.filter((cell) => isRef(cell) || typeof cell === "string");
  const text = (named.length ? named : others).slice(0, 2).map(plain).join(", ");
  return text.length > 48 ? `${text.slice(0, 47)}…` : text;
}

/**
 * @param {Episode} episode
 * @param {Setting} setting
 */
function details({ start, end, row, feature }, { type }) {
  const until = typeof end === "number" ? ` to ${when(end)}, ${duration(end - start)}` : end ? " onward" : "";
  const name = (/** @type {number} */ at) =>
    feature === null ? type.columns[at].name : end === null ? feature : `${feature} of`;
  return [
    h("strong", "", type.name),
    h("small", "", when(start) + until),
    facts(row.map((cell, at) => [name(at), shown(cell)])),
  ];
}

/** @param {Episode} episode */
function actions({ start, end, begins, ends }) {
  return h(
    "div",
    "actions",
    h("button", { onclick: () => travel(start) }, "Go to this time"),
    whyLink(begins, start, end === null ? "Why?" : "Why it began"),
    ends && whyLink(ends, Number(end), "Why it ended"),
  );
}
