// Why a fact holds, or does not, as a tree that unfolds.

import { ask } from "../api.js";
import { fill, h, link, whenChanged } from "../dom.js";
import { attempt, code, empty, heading, prose } from "../parts.js";
import { get, go, tick } from "../state.js";
import { when } from "../time.js";
import { isEvent, recorded } from "../world.js";

/** @import { Page, Reason } from "../types.js" */

const PATIENCE = 300;

/** @type {Page} */
export const why = {
  id: "why",
  title: "Why",
  icon: "M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18zM9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8.500-1.2 1-1.2 1.8M12 16.5v.2",
  open(root) {
    const example = examples()[0] ?? "Married(3, _)";
    const input = h("input", { "aria-label": "Fact", placeholder: `A fact, such as  ${example}`, spellcheck: "false" });
    const onsubmit = (/** @type {Event} */ event) => (
      event.preventDefault(),
      go("why", { fact: input.value || example })
    );
    const [note, tree, factChanged] = [h("span"), h("section", "card reasons"), whenChanged()];
    fill(
      root,
      heading("Why", note),
      h("form", { class: "query", onsubmit }, input, h("button", "primary", "Explain")),
      tree,
    );
    return async () => {
      const fact = get("fact");
      fill(
        note,
        `The rule and rows behind a fact at ${when(tick())}, or the condition at which each rule for it failed.`,
      );
      await factChanged(fact, () => (input.value = fact ?? ""));
      if (!fact)
        return fill(
          tree,
          empty(
            "Ask about a fact",
            "Write one above, with ids, names or _, or follow a “why” from a table, a life or a story.",
            h(
              "span",
              "examples",
              examples().map((fact) => link("why", { fact }, { class: "button" }, code(fact))),
            ),
          ),
        );
      await attempt(tree, async () => {
        // The second level may run ticks again, so the first is shown meanwhile.
        const [at, first] = [tick(), await ask("why", { fact, depth: 1, at: tick() })];
        const timer = setTimeout(() => fill(tree, node(first), h("p", "faint", "Opening these reasons…")), PATIENCE);
        return node(await ask("why", { fact, depth: 2, at }).finally(() => clearTimeout(timer)));
      });
    };
  },
};

/** Facts of this world to begin with: partners before other relations. */
function examples() {
  const used = recorded().filter((type) => type.changes && type.columns.length);
  const relations = used.filter((type) => type.kind === "relation");
  const [relation, event] = [relations.find((type) => type.show.partners) ?? relations.at(0), used.find(isEvent)];
  const names = [...(relation ? [relation.name, `${relation.name}.end`] : []), ...(event ? [event.name] : [])];
  return names.map((name) => `${name}(_)`);
}

/**
 * A fact that is not yet opened is asked about when it is unfolded.
 * @param {Reason} reason
 * @returns {HTMLElement}
 */
function node({ text, file, line, fact, tick: at, holds, because }) {
  const words = prose(text);
  const place = file && h("small", { class: "place", title: file }, `${file.split("/").at(-1)}:${line}`);
  const verdict = fact === undefined ? "" : holds === false ? "fact fails" : "fact";
  const isWaiting = fact !== undefined && holds === undefined;
  if (!isWaiting && !because.length) return h("div", `reason leaf ${verdict}`, h("span", "", words), place);
  const body = h("div", "because", because.map(node));
  const details = h(
    "details",
    { open: !isWaiting },
    h("summary", `reason ${verdict}`, h("span", "", words), place),
    body,
  );
  if (isWaiting) {
    const unfold = async () => {
      fill(body, h("p", "faint", "Running that tick again…"));
      const { because } = await ask("why", { fact: `${fact} at ${at}`, at: at ?? 0 });
      return because.length ? because.map(node) : h("p", "faint", "There is no more to say of it.");
    };
    details.addEventListener("toggle", () => attempt(body, unfold).catch(() => {}), { once: true });
  }
  return details;
}
