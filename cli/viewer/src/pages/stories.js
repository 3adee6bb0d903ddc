// What the patterns have found: the best stories, all of them, or those that are still open.

import { ask } from "../api.js";
import { fill, h, link } from "../dom.js";
import {
  attempt,
  captioned,
  card,
  code,
  counted,
  empty,
  figure,
  heading,
  joined,
  meter,
  segments,
  shown,
  whyLink,
} from "../parts.js";
import { get, set, tick, travel } from "../state.js";
import { when } from "../time.js";
import { isRef, world } from "../world.js";

/** @import { Beat, Hurdle, Page, Story, Type } from "../types.js" */

const [BATCH, MOST] = [12, 1000];
/** An int up to this may equal a tick by chance. */
const MOST_SMALL = 200;
const patterns = () => world.types.filter((type) => type.kind === "pattern");

/** @type {Page} */
export const stories = {
  id: "stories",
  title: "Stories",
  icon: "M12 6.5C10 5 7 4.7 4 5v13c3-.3 6 0 8 1.5 2-1.5 5-1.8 8-1.5V5c-3-.3-6 0-8 1.5zM12 6.5v13",
  isOffered: () => patterns().length > 0,
  needs: "a pattern, which “whilom serve --with FILE” can add",
  open(root) {
    const onchange = () => set({ about: about.value.trim() || null, limit: null });
    /** @type {HTMLInputElement} */
    const about = h("input", {
      type: "search",
      placeholder: "About a name or id",
      "aria-label": "About",
      onchange,
    });
    const [list, title, note, modes, found] = [h("nav", "types"), h("span"), h("span"), h("div"), h("div", "stories")];
    fill(root, list, h("div", "column", heading(title, note, about, modes), found));
    return async () => {
      const totals = await counts();
      const pattern =
        patterns().find((it) => it.name === get("pattern")) ?? patterns()[Math.max(0, totals.findIndex(Boolean))];
      const entry = (/** @type {Type} */ type, /** @type {number} */ nth) =>
        link(
          "stories",
          { pattern: type.name, limit: null },
          { "aria-current": type === pattern && "true" },
          type.name,
          h("small", "", nth in totals && figure(totals[nth])),
        );
      fill(list, h("h3", "", "Patterns"), patterns().map(entry));
      if (document.activeElement !== about) about.value = get("about") ?? "";
      const mode = get("mode") ?? "best";
      fill(title, pattern.name);
      fill(
        modes,
        segments(
          [
            ["best", "Best"],
            ["all", "In order"],
            ["open", "Still open"],
          ],
          mode,
          (mode) => set({ mode, limit: null }),
        ),
      );
      await attempt(found, () => listing(pattern, mode, note));
    };
  },
};

/** Each pattern's matches through the tick. A pattern with an error fails when it is opened, and not here. */
async function counts() {
  const count = (/** @type {Type} */ type, /** @type {number} */ nth) =>
    `n${nth} = count { ${type.name}(${type.columns.length ? "_" : ""}) at _t, _t <= ${tick()} }`;
  const answer = await ask("rows", { query: patterns().map(count).join(", "), at: world.now }).catch(() => null);
  return answer?.rows[0].map(Number) ?? [];
}

/**
 * @param {Type} pattern
 * @param {string} mode
 * @param {HTMLElement} note
 */
async function listing(pattern, mode, note) {
  const [limit, about] = [Math.min(MOST, Number(get("limit")) || BATCH), get("about") ?? undefined];
  const request = { pattern: pattern.name, rank: mode === "best", open: mode === "open", about, limit, at: tick() };
  const { total, stories, funnel } = await ask("stories", request);
  const order = { best: ", the best first", open: ", the furthest along first" }[mode] ?? "";
  fill(
    note,
    `${counted(total, "story", "stories")} ${mode === "open" ? "open at" : "by"} ${when(tick())}${total > 1 ? order : ""}`,
  );
  const more =
    stories.length === limit &&
    limit < Math.min(total, MOST) &&
    h("button", { onclick: () => set({ limit: 2 * limit }) }, "More");
  return [
    h("details", "source", h("summary", "", "The pattern"), h("pre", "declaration", code(pattern.declaration))),
    stories.map(storyCard),
    funnel.length > 0
      ? card("How far the attempts came", hurdles(funnel))
      : !total && empty("No story", "Try another pattern, or move the slider."),
    more && h("div", "more", more),
  ];
}

/** @param {Story} story */
function storyCard({ tick, fact, bindings, headline, score, terms, similar, awaits, deadline, stages }) {
  const bound = bindings.filter(([, cell]) => cell !== null);
  // A variable that was bound with `at` is the tick of a stage.
  const isTick = (/** @type {unknown} */ cell) =>
    stages.some((stage) => stage.tick === cell && stage.tick > MOST_SMALL);
  const cast = bound.map(([name, cell]) => h("span", "", h("small", "", name), " ", shown(cell, isTick(cell))));
  const people = bound.flatMap(([, cell]) => (isRef(cell) ? [shown(cell)] : []));
  const waiting =
    awaits &&
    h("li", "awaits", h("span", "date", deadline === null ? "awaits" : `awaits, by ${when(deadline)}`), code(awaits));
  const weightiest = terms.toSorted((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, 3);
  const reasons = weightiest.map(([what, term]) => `${what} (${term < 0 ? "" : "+"}${term.toFixed(1)})`).join(" · ");
  return h(
    "article",
    "card story",
    h(
      "header",
      "",
      h("h2", "", headline ?? (people.length ? joined(people) : when(tick))),
      score !== null && h("b", "score", h("small", "", "score "), score.toFixed(1)),
    ),
    h("ol", "beats", stages.map(beatLine), waiting),
    h("div", "cast", cast),
    h(
      "footer",
      "",
      h("small", "", reasons && `Score: ${reasons}`, similar > 0 && ` · ${figure(similar)} more like it`),
      fact && whyLink(fact, tick),
    ),
  );
}

/** @param {Beat} beat */
function beatLine({ tick, event, fact, values, sentence }) {
  const date = h("button", { class: "date", onclick: () => travel(tick), title: "Go to this time" }, when(tick));
  const what = sentence ?? [h("b", "", event), " ", ...joined(values.map(([name, cell]) => captioned(cell, name)))];
  return h("li", "", date, h("span", "", what, " ", whyLink(fact, tick)));
}

/** @param {Hurdle[]} funnel */
function hurdles(funnel) {
  const most = Math.max(...funnel.map((hurdle) => hurdle.passed));
  const line = (/** @type {Hurdle} */ { text, unless, passed, lost }) => {
    const fate = lost ? `, ${figure(lost)} ${unless ? "stopped" : "ran out of time"}` : "";
    return h("li", "", code(text), meter(passed / most), h("small", "", `${figure(passed)} passed${fate}`));
  };
  return h("ol", "funnel", funnel.map(line));
}
