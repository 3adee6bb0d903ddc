// The box that finds anyone who has ever existed, by name or id.

import { call, isAbandoned } from "./api.js";
import { fill, h, link } from "./dom.js";
import { failure, figure, nameOf } from "./parts.js";
import { currentPage, keyOf } from "./state.js";
import { roughly } from "./time.js";
import { existents } from "./world.js";

/** @import { Life } from "./types.js" */

/** These show the selection, so a search stays on them. */
const STAYING = ["family", "network"];

/** @param {{ start: number, end: number | string }} life */
export const years = ({ start, end }) => `${roughly(start)} – ${typeof end === "number" ? roughly(end) : ""}`;

export function searchBox() {
  const label = "Find a name or id";
  const input = h("input", { type: "search", placeholder: label, "aria-label": label, oninput: search });
  const results = h("div", { class: "results", hidden: true });
  let searching = new AbortController();

  async function search() {
    searching.abort();
    searching = new AbortController();
    const [text, page] = [input.value.trim(), STAYING.includes(currentPage()) ? currentPage() : "life"];
    const result = (/** @type {Life} */ life) =>
      link(page, { who: keyOf(life.who) }, {}, nameOf(life.who), h("small", "", `${life.who.type} · ${years(life)}`));
    try {
      const { total, found } = text
        ? await call("search", { text, limit: 10 }, searching.signal)
        : { total: 0, found: [] };
      const rest =
        total > found.length ? `and ${figure(total - found.length)} more` : !total && "Nothing has that name or id.";
      fill(results, found.map(result), rest && h("p", "faint", rest));
    } catch (error) {
      if (isAbandoned(error)) return;
      fill(results, failure(error));
    }
    results.hidden = !text;
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const stops = [input, ...results.querySelectorAll("a")];
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) stops[stops.findIndex((stop) => stop === event.target) + move]?.focus();
    if (move) event.preventDefault();
    if (event.key === "Enter" && event.target === input) stops[1]?.click();
    if (event.key === "Escape") results.hidden = true;
  }

  addEventListener("click", (event) => (results.hidden = event.target !== input || !input.value), { capture: true });
  results.addEventListener("click", () => (input.value = ""), { capture: true });
  return h("div", { class: "search", role: "search", hidden: !existents().length, onkeydown }, input, results);
}
