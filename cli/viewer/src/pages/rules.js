// The program as a graph of rules and types, with what each rule costs.

import { ask } from "../api.js";
import { flowChart } from "../charts/flow.js";
import { heat } from "../colours.js";
import { fill, h, link, whenChanged } from "../dom.js";
import { code, counted, empty, facts, figure, heading, joined, meter, segments } from "../parts.js";
import { get, set, tick } from "../state.js";
import { when } from "../time.js";

/** @import { Page, Statement } from "../types.js" */

/** A program with more statements than this is first shown around one of them. */
const FEW = 30;

/** @type {Page} */
export const rules = {
  id: "rules",
  title: "Rules",
  icon: "M3 5h6v4H3zM3 15h6v4H3zM15 10h6v4h-6zM9 7c4 0 2 5 6 5M9 17c4 0 2-5 6-5",
  open(root) {
    const [top, graph, chosen, list] = [h("div"), h("section", "card flow"), h("div", "chosen"), h("ol", "costs")];
    fill(
      root,
      top,
      h("div", "split stage", graph, h("section", "card panel", chosen, h("h2", "", "Costliest first"), list)),
    );
    const programChanged = whenChanged();
    /** @type {(chosen: number) => void} */
    let stress = () => {};
    return async () => {
      const { from, through, statements } = await ask("rules", { at: tick() });
      const total = statements.reduce((sum, it) => sum + it.ms, 0);
      const ticks = counted(through - from + 1, "tick");
      const isWhole = (get("scope") ?? (statements.length > FEW ? "near" : "all")) === "all";
      const scopes = segments(
        [
          ["near", "Around the rule"],
          ["all", "Whole program"],
        ],
        isWhole ? "all" : "near",
        (scope) => set({ scope }),
      );
      const note = `Costs are from running ${ticks} again, ${when(from)} to ${when(through)}: ${figure(total)} ms in all.`;
      fill(top, heading("Rules", note, scopes));
      if (!statements.length)
        return fill(graph, empty("No rules", "This world's history was all loaded, and it has no views."));
      const ranked = [...statements.keys()].sort((a, b) => statements[b].ms - statements[a].ms);
      const choose = (/** @type {number} */ nth) => set({ rule: nth });
      const nth = statements[Number(get("rule") ?? NaN)] ? Number(get("rule")) : ranked[0];
      await programChanged([tick(), graph.clientWidth, isWhole || nth], () => {
        const drawn = isWhole ? [...statements.entries()] : neighbours(statements, nth);
        const most = statements[ranked[0]].ms;
        const chart = flowChart(
          drawn.map((it) => it[1]),
          most,
          graph.clientWidth - 8,
          (at) => choose(drawn[at][0]),
        );
        stress = (chosen) => chart.stress(drawn.findIndex(([at]) => at === chosen));
        fill(graph, chart.element);
        fill(
          list,
          ranked.map((at) => costLine(statements[at], statements[ranked[0]].ms, total, () => choose(at))),
        );
      });
      stress(nth);
      [...list.children].forEach((line, at) => (line.ariaCurrent = ranked[at] === nth ? "true" : null));
      fill(chosen, describe(statements[nth], total));
    };
  },
};

/**
 * A statement with those that change what it reads, and those that read what it changes, each with its position.
 * @param {Statement[]} statements
 * @param {number} nth
 * @returns {[number, Statement][]}
 */
function neighbours(statements, nth) {
  const middle = statements[nth];
  return statements.flatMap((it, at) => {
    const reads = it.reads.filter((type) => middle.changes.includes(type));
    const changes = reads.length ? it.changes : it.changes.filter((type) => middle.reads.includes(type));
    return at === nth ? [[at, it]] : reads.length || changes.length ? [[at, { ...it, reads, changes }]] : [];
  });
}

/**
 * @param {number} ms
 * @param {number} total
 */
const percent = (ms, total) => `${((100 * ms) / (total || 1)).toFixed(1)}%`;

/**
 * @param {Statement} statement
 * @param {number} most
 * @param {number} total
 * @param {() => void} onclick
 */
function costLine({ text, ms }, most, total, onclick) {
  const bar = [meter(ms / most, heat(Math.sqrt(ms / most))), h("b", "", percent(ms, total))];
  return h(
    "li",
    "",
    h("button", { class: "plain", onclick }, h("code", "", text.replace(/\s+/g, " ").slice(0, 80)), bar),
  );
}

/**
 * @param {Statement} statement
 * @param {number} total
 */
function describe({ kind, text, place, reads, changes, ms, read, made }, total) {
  const types = (/** @type {string[]} */ names) =>
    names.length
      ? joined(
          names.map((type) => link("tables", { type }, {}, type)),
          ", ",
        )
      : "nothing";
  return [
    h("h2", "", `This ${kind === "never" ? "invariant" : kind}`, h("small", { title: place }, place.split("/").at(-1))),
    h("pre", "declaration", code(text.replace(/\n\s+/g, "\n  "))),
    facts([
      ["time", `${figure(ms)} ms, ${percent(ms, total)}`],
      ["rows", `${figure(read)} read, ${figure(made)} made`],
      ["reads", types(reads)],
      ["changes", types(changes)],
    ]),
    kind === "view" && h("small", "", "Views that share a dataflow have equal parts of its time."),
  ];
}
