// A family tree, from ancestors on the left to descendants on the right.

import { ask } from "../api.js";
import { GREY, kindColour } from "../colours.js";
import { fill, h, link, svg, whenChanged } from "../dom.js";
import { empty, heading, menu, nameOf, swatch } from "../parts.js";
import { years } from "../search.js";
import { get, keyOf, set, tick } from "../state.js";
import { existents, hasFamily, typeNamed, world } from "../world.js";
import { someone } from "./choices.js";

/** @import { Page, Relative, Type } from "../types.js" */
/** @typedef {{ person: Relative, column: number, y: number, height: number, branches: Branch[], isHalf?: boolean }} Branch */

const [WIDTH, GAP, SPACE, PARTNERS] = [176, 26, 7, 3];

/** @type {Page} */
export const family = {
  id: "family",
  title: "Families",
  icon: "M3 10h5v4H3zM16 4h5v4h-5zM16 16h5v4h-5zM8 12h4M16 6h-4v12h4",
  isOffered: () => existents().some(hasFamily),
  needs: "a type that names parents",
  open(root) {
    const [top, box, treeChanged] = [h("div"), h("section", "card tree"), whenChanged()];
    fill(root, top, box);
    return async () => {
      const who = await someone(existents().filter(hasFamily));
      const type = typeNamed(who?.type ?? null);
      if (!who || !type) return fill(box, empty("No families yet", "Nobody has existed in this world so far."));
      const generations = Number(get("generations")) || 3;
      await treeChanged([who.id, generations, world.now], async () => {
        const { people, complete } = await ask("family", { who, generations, at: world.now });
        const byId = new Map(people.map((person) => [person.who.id, person]));
        const focus = /** @type {Relative} */ (byId.get(who.id));
        const note =
          people.length < 2 ? "No parent or child is on record." : "Click a relative to see the family from there.";
        const depths = [1, 2, 3, 4, 6].map((count) => /** @type {[string, string]} */ ([String(count), String(count)]));
        const controls = [
          keys(type, people),
          menu("Generations", depths, String(generations), (generations) => set({ generations })),
          link("life", {}, { class: "button" }, "Life"),
        ];
        fill(
          top,
          heading(
            `The family of ${nameOf(focus.who)}`,
            [note, !complete && " It is too large to show whole."],
            controls,
          ),
        );
        fill(box, draw(lay(focus, byId, generations), type));
        box.querySelector("[aria-current]")?.scrollIntoView({ block: "center", inline: "center" });
      });
      for (const person of box.querySelectorAll("a")) {
        person.classList.toggle("unborn", tick() < Number(person.dataset.start));
        person.classList.toggle("gone", tick() >= Number(person.dataset.end));
      }
    };
  },
};

/**
 * @param {Type} type
 * @param {Relative[]} people
 */
function keys({ show: { colour }, columns }, people) {
  const kinds =
    colour === null ? [] : [...new Set(people.map(({ row }) => row[colour]))].filter((it) => typeof it === "string");
  const coloured = kinds
    .slice(0, 4)
    .map((kind) => h("span", "", swatch(kindColour(columns[colour ?? 0].type, kind)), kind));
  return h(
    "div",
    "keys",
    coloured,
    h("span", "", h("i", "swatch gone"), "gone"),
    h("span", "", h("i", "swatch unborn"), "to come"),
  );
}

/**
 * Places everyone. Each branch has a band of its own, with its root in the middle of its children.
 * @param {Relative} focus
 * @param {Map<string, Relative>} byId
 * @param {number} generations
 */
function lay(focus, byId, generations) {
  const kin = (/** @type {string[]} */ ids) => [...new Set(ids)].flatMap((id) => byId.get(id) ?? []);
  const byAge = (/** @type {Relative[]} */ people) => people.sort((a, b) => a.start - b.start);
  const expanded = new Set();

  /**
   * @param {Relative} person
   * @param {number} column
   * @param {number} direction
   * @param {number} top
   * @returns {[Branch, number]} With the bottom of its band.
   */
  function grow(person, column, direction, top) {
    // One who is reached twice has their branch drawn once.
    const goesOn = direction && Math.abs(column) < generations && !expanded.has(`${direction} ${person.who.id}`);
    expanded.add(`${direction} ${person.who.id}`);
    const height = 40 + (direction < 0 ? 0 : 15 * Math.min(PARTNERS, person.partners.length));
    const next = !goesOn ? [] : direction < 0 ? kin(person.parents) : byAge(kin(person.children));
    let bottom = top;
    const branches = next.map((other) => {
      const [branch, end] = grow(other, column + direction, direction, bottom);
      bottom = end;
      return branch;
    });
    const y = Math.max(
      top + height / 2,
      branches.length ? (branches[0].y + branches[branches.length - 1].y) / 2 : -Infinity,
    );
    return [{ person, column, y, height, branches }, Math.max(bottom, y + height / 2 + SPACE)];
  }

  const [[down], [up]] = [grow(focus, 0, 1, 0), grow(focus, 0, -1, 0)];
  const shift = down.y - up.y;
  flatten(up).forEach((branch) => (branch.y += shift));
  const brood = byAge(
    kin(
      kin(focus.parents)
        .flatMap((parent) => parent.children)
        .concat(focus.who.id),
    ),
  );
  const siblings = [brood.slice(0, brood.indexOf(focus)).reverse(), brood.slice(brood.indexOf(focus) + 1)].flatMap(
    (side, nth) => {
      let reach = down.height / 2;
      return side.map((person) => {
        const [branch] = grow(person, 0, 0, 0);
        branch.y = down.y + (nth ? 1 : -1) * (reach + SPACE + branch.height / 2);
        reach += SPACE + branch.height;
        branch.isHalf = !focus.parents.every((id) => person.parents.includes(id));
        return branch;
      });
    },
  );
  const all = [...flatten(down), ...flatten(up).slice(1), ...siblings];
  const descents = [
    ...flatten(down).flatMap((parent) => parent.branches.map((child) => [parent, child])),
    ...flatten(up).flatMap((child) => child.branches.map((parent) => [parent, child])),
    ...siblings.flatMap((child) =>
      up.branches.filter((it) => child.person.parents.includes(it.person.who.id)).map((it) => [it, child]),
    ),
  ];
  return { all, descents };
}

/**
 * @param {Branch} branch
 * @returns {Branch[]}
 */
const flatten = (branch) => [branch, ...branch.branches.flatMap(flatten)];

/**
 * @param {ReturnType<typeof lay>} tree
 * @param {Type} type
 */
function draw({ all, descents }, { show, columns }) {
  const [first, top] = [Math.min(...all.map((it) => it.column)), Math.min(...all.map((it) => it.y - it.height / 2))];
  const x = (/** @type {Branch} */ branch) => (branch.column - first) * (WIDTH + GAP);
  const [width, height] = [Math.max(...all.map(x)) + WIDTH, Math.max(...all.map((it) => it.y + it.height / 2)) - top];
  const line = (/** @type {Branch[]} */ [parent, child]) => {
    const [from, to, middle] = [parent.y - top, child.y - top, x(child) - GAP / 2];
    const bend = Math.max(-6, Math.min(6, (to - from) / 2));
    const path = `M${x(parent) + WIDTH},${from}H${middle - 6}q6,0 6,${bend}V${to - bend}q0,${bend} 6,${bend}H${x(child)}`;
    return svg("path", { d: path });
  };
  const card = (/** @type {Branch} */ branch, /** @type {number} */ nth) => {
    const { who, start, end, row, partners } = branch.person;
    const born = show.born === null ? start : Number(row[show.born] ?? start);
    const colour =
      show.colour === null || typeof row[show.colour] === "number"
        ? GREY
        : kindColour(columns[show.colour].type, row[show.colour]);
    const place = {
      left: `${x(branch)}px`,
      top: `${branch.y - top - branch.height / 2}px`,
      width: `${WIDTH}px`,
      height: `${branch.height}px`,
    };
    const titles = partners.map((it) => `${it.type}: ${nameOf(it.who)}, ${years(it)}`).join("\n");
    const props = {
      style: { ...place, "--colour": colour },
      title: titles,
      "aria-current": nth === 0 && "true",
      "data-start": start,
      "data-end": end,
    };
    const more = (/** @type {number} */ at) =>
      at === PARTNERS - 1 && partners.length > PARTNERS ? ` +${partners.length - PARTNERS}` : "";
    const couples =
      branch.column < 0
        ? []
        : partners.slice(0, PARTNERS).map((it, at) => h("small", "partner", `& ${nameOf(it.who)}${more(at)}`));
    return link(
      nth ? "family" : "life",
      { who: keyOf(who) },
      props,
      h("b", "", nameOf(who)),
      h("small", "", years({ start: born, end }), branch.isHalf && " · half-sibling"),
      couples,
    );
  };
  const size = { width: `${width}px`, height: `${height}px` };
  return h("div", { style: size }, svg("svg", { width, height }, descents.map(line)), all.map(card));
}
