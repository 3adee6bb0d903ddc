// A biography: one existent's whole timeline, and how things stood for it at the tick.

import { ask } from "../api.js";
import { lanesOf } from "../charts/lanes.js";
import { fill, h, link, whenChanged } from "../dom.js";
import { attempt, card, counted, empty, figure, heading, nameOf, whyLink } from "../parts.js";
import { tick, travel } from "../state.js";
import { duration, timeMarks, when } from "../time.js";
import { existents, hasFamily, names, recorded, referents, typeNamed, world } from "../world.js";
import { someone } from "./choices.js";
import { lifeOf, standing } from "./standing.js";

/** @import { Scale } from "../charts/lanes.js" */
/** @import { Beat, Life, Page, Type } from "../types.js" */

/** The width of the lanes' names, with the card's padding. */
const [GUTTER, PADDING] = [150, 36];

/** @type {[title: string, kinds: string[], isOpen: boolean][]} */
const SECTIONS = [
  ["Relationships", ["relation", "table"], true],
  ["Events", ["event", "pattern"], true],
  ["Features, and others that name it", ["existent"], true],
  ["Views", ["view"], false],
];

/** @type {Page} */
export const life = {
  id: "life",
  title: "Lives",
  icon: "M12 11.5a3.5 3.5 0 1 0 0-7 3.5 3.5 0 0 0 0 7zM5 20c.5-4 3.3-5.5 7-5.5s6.5 1.5 7 5.5",
  isOffered: () => existents().length > 0,
  needs: "an existent",
  open(root) {
    const [top, chart, told, then] = [h("div"), h("section", "card lanes"), h("div"), h("section", "card standing")];
    fill(root, top, h("div", "split", h("div", "column", chart, told), then));
    const lifeChanged = whenChanged();
    return async () => {
      const who = await someone(existents());
      const type = typeNamed(who?.type ?? null);
      if (!who || !type) return fill(top, empty("No lives yet", "Nothing has existed in this world so far."));
      const { life, known } = await lifeOf(who);
      const last = life.end === "eschaton" ? world.now : life.end;
      const scale = {
        known,
        first: life.start,
        last: Math.max(last, life.start + 1),
        width: chart.clientWidth - GUTTER - PADDING,
      };
      chart.style.setProperty(
        "--share",
        String(Math.max(0, Math.min(1, (tick() - scale.first) / (scale.last - scale.first)))),
      );
      fill(top, title(life, type));
      await Promise.all([
        attempt(then, () => standing(life, type)),
        lifeChanged([who.type, who.id, scale], () =>
          Promise.all([timeline(chart, life, scale), attempt(told, () => narrative(life))]),
        ),
      ]);
      told.querySelectorAll("li").forEach((line) => line.classList.toggle("ahead", Number(line.dataset.tick) > tick()));
    };
  },
};

/**
 * @param {Life} life
 * @param {Type} type
 */
function title({ who, start, end }, type) {
  const span =
    end === "eschaton"
      ? `since ${when(start)}, ${duration(world.now - start)} so far`
      : `${when(start)} to ${when(end)}, ${duration(end - start)}`;
  const button = { class: "button" };
  return heading(
    nameOf(who),
    who.label === undefined && nameOf(who).endsWith(who.id) ? span : `${who.type} ${who.id} · ${span}`,
    hasFamily(type) && link("family", {}, button, "Family tree"),
    recorded().some((it) => referents(it).length > 1 && referents(it).includes(type.name)) &&
      link("network", { steps: 1 }, button, "Network"),
    recorded().some((it) => it.kind === "pattern") && link("stories", { about: who.id }, button, "Stories"),
  );
}

/**
 * Partners and descent say most about a life, and what names no one else says least.
 * @param {Type} type
 */
const prominence = (type) =>
  type.show.partners ? 3 : type.show.parents.length ? 2 : Number(referents(type).length > 1);

/**
 * Each type is asked for by itself, so that one with a long history does not hold up the rest.
 * @param {HTMLElement} chart
 * @param {Life} life
 * @param {Scale} scale
 */
async function timeline(chart, life, scale) {
  const share = (/** @type {number} */ at) => `${(100 * (at - scale.first)) / (scale.last - scale.first)}%`;
  const marks = timeMarks(scale.first, scale.last, scale.width / 70).map(([at, label]) =>
    h("span", { style: { left: share(at) } }, label),
  );
  const onclick = (/** @type {MouseEvent} */ event) => {
    const { left, width } = axis.getBoundingClientRect();
    if (event.clientX >= left)
      travel(scale.first + Math.min(1, (event.clientX - left) / width) * (scale.last - scale.first));
  };
  const axis = h("div", { class: "marks", onclick, title: "Go to this time" }, marks);
  const sections = SECTIONS.map(([title, kinds, isOpen]) => {
    const isRelevant = (/** @type {Type} */ type) => names(type, life.who.type) || type.name === life.who.type;
    const types = kinds.flatMap((kind) => recorded().filter((type) => type.kind === kind && isRelevant(type)));
    types.sort((a, b) => prominence(b) - prominence(a));
    const body = h("div", { onclick });
    const details = h("details", { open: isOpen, hidden: !types.length }, h("summary", "", title), body);
    const load = async () => {
      const parts = types.map((type) => ({ type, part: h("div") }));
      fill(
        body,
        parts.map(({ part }) => part),
      );
      for (const { type, part } of parts) await attempt(part, () => lanesOf(life.who, type, scale));
      details.hidden = isOpen && !body.textContent;
      if (!body.textContent) fill(body, h("p", "faint", "None."));
    };
    if (!isOpen) details.addEventListener("toggle", () => load().catch(() => {}), { once: true });
    return { details, load: isOpen ? load : async () => {} };
  });
  fill(
    chart,
    h("div", "axis", h("h2", "", "Timeline"), axis),
    sections.map((it) => it.details),
    h("div", "now"),
  );
  for (const { load } of sections) await load();
  if (!chart.querySelector(".lane, .failure")) chart.children[0].after(h("p", "faint", "Nothing has happened in it."));
  // A short life has room for the names in its crowded lanes.
  for (const opener of chart.querySelectorAll(".name button")) {
    if (opener instanceof HTMLElement && chart.clientHeight + 21 * Number(opener.textContent) < innerHeight)
      opener.click();
  }
}

/** @param {Life} life */
async function narrative({ who }) {
  const { total, events } = await ask("told", { who, at: world.now });
  const line = (/** @type {Beat} */ beat) => {
    const date = h(
      "button",
      { class: "date", onclick: () => travel(beat.tick), title: "Go to this time" },
      when(beat.tick),
    );
    return h("li", { "data-tick": beat.tick }, date, h("span", "", beat.sentence, " ", whyLink(beat.fact, beat.tick)));
  };
  const cut =
    total > events.length && h("small", "", `the ${figure(events.length)} rarest of ${counted(total, "event")}`);
  return events.length > 0 && card(["In words", cut], h("ol", "beats", events.map(line)));
}
