// Any type, view or query as a table. The server sorts, filters and pages it.

import { ask, call, isAbandoned } from "../api.js";
import { histogram, strip } from "../charts/bars.js";
import { PLOTTED, isNumbers, isPlottable, plotRows } from "../charts/plot.js";
import { fill, h, link, whenChanged } from "../dom.js";
import { attempt, brief, code, counted, failure, figure, segments, shown, whyLink } from "../parts.js";
import { get, go, set, tick } from "../state.js";
import { when } from "../time.js";
import { KINDS, isEvent, isRef, mainType, typeNamed, world } from "../world.js";
import { recently } from "./choices.js";

/** @import { Choice } from "../parts.js" */
/** @import { Cell, Heading, Page, Rows, Type } from "../types.js" */

const PAGE = 100;

/** What another table does not inherit. */
const FRESH = { type: null, q: null, span: null, sort: null, filters: null, from: null, view: null };

/** @type {Page} */
export const tables = {
  id: "tables",
  title: "Tables",
  icon: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 10v9",
  open(root) {
    const example = `${mainType()?.name ?? "Person"}(p)${mainType()?.kind === "existent" ? " during (born, ended)" : ""}`;
    const input = h("input", {
      "aria-label": "Query",
      placeholder: `Ask a query, such as  ${example}`,
      spellcheck: "false",
    });
    const [said, trouble] = [h("div", { role: "status" }), h("div")];
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      fill(said);
      if (/^\s*do\s+[^\s=]/.test(input.value)) attempt(said, () => give(input.value));
      else go("tables", { ...FRESH, q: input.value || example });
    };
    const [list, bar, head, body, foot] = [h("nav", "types"), h("div", "bar"), h("thead"), h("tbody"), h("div", "bar")];
    const [plot, grid] = [h("div", "plot"), h("div", "rows", h("table", "", head, body))];
    const form = h("form", { class: "query", onsubmit }, input, h("button", "primary", "Ask"));
    const sheet = h("section", "card sheet", bar, grid, plot, foot);
    fill(root, list, h("div", "column", form, said, trouble, sheet));
    const [sourceChanged, headChanged] = [whenChanged(), whenChanged()];

    return async () => {
      const query = get("q");
      const type = query === null ? (typeNamed(get("type")) ?? mainType() ?? world.types.at(0)) : undefined;
      await sourceChanged([type?.name, query], () => {
        fill(list, typeList(type));
        input.value = query ?? "";
        sheet.hidden = true;
      });
      if (!type && query === null) return;
      const [request, offset] = [requestFor(type, query), Math.max(0, Math.floor(Number(get("from"))) || 0)];
      const page = await ask("rows", { ...request, offset, limit: PAGE }).catch((error) => {
        if (isAbandoned(error)) throw error;
        fill(trouble, failure(error));
      });
      if (!page) return;
      fill(trouble);
      if (offset && !page.rows.length) return set({ from: null });
      sheet.hidden = false;
      await headChanged([type?.name, query, page.columns], () => fill(head, headings(page.columns)));
      markHeadings(head, page, request);
      fill(bar, titleBar(type, page, request.since));
      fill(
        body,
        page.rows.map((row, at) => tableRow(row, page, type, at)),
      );
      fill(foot, pager(page, offset));
      plot.hidden = !(grid.hidden = foot.hidden = get("view") === "chart" && isPlottable(page));
      if (grid.hidden) return fill(plot, plotRows(await ask("rows", { ...request, limit: PLOTTED }), plot));
      const { columns, matching } = await ask("summary", request);
      head.querySelectorAll(".glance").forEach((box, at) => {
        const column = columns[at];
        fill(
          box,
          matching > 1 && (column.histogram ? histogram(column.histogram, column.tick) : strip(column, matching)),
        );
      });
    };
  },
};

/** @param {string} text An outside input, with its `do`. */
async function give(text) {
  await call("do", { input: text.trim().slice(2), at: tick() });
  return "This takes effect in the next tick: the step button runs it.";
}

/** @param {Type | undefined} chosen */
function typeList(chosen) {
  const entry = (/** @type {Type} */ type) =>
    link(
      "tables",
      { ...FRESH, type: type.name },
      {
        "aria-current": type === chosen && "true",
        class: type.transient && "faint",
        title: type.transient && "Transient: only its present is kept",
      },
      type.name,
    );
  return [...KINDS].map(([kind, title]) => {
    const types = world.types.filter((type) => type.kind === kind);
    return types.length > 0 && h("div", "", h("h3", "", title), types.map(entry));
  });
}

/** @param {Type} type */
const spanOf = (type) => (type.transient ? "tick" : (get("span") ?? (isEvent(type) ? "recent" : "tick")));

/** @returns {Record<string, string>} */
const filters = () => Object.fromEntries(new URLSearchParams(get("filters") ?? ""));

/**
 * @param {Type | undefined} type
 * @param {string | null} query
 */
function requestFor(type, query) {
  const since = type && { recent: recently(type), all: 0 }[spanOf(type)];
  // An event's latest rows come first.
  const sort = get("sort") ?? (type && isEvent(type) && since !== undefined ? `-${type.columns.length}` : null);
  const order = { sort: sort === null ? undefined : Math.abs(Number(sort)), descending: sort?.startsWith("-") };
  return { type: type?.name, query: query ?? undefined, since, filters: filters(), ...order, at: tick() };
}

/** @param {Heading[]} columns */
function headings(columns) {
  const heading = (/** @type {Heading} */ { name }, /** @type {number} */ at) => {
    const onclick = () => set({ sort: cell.ariaSort === "ascending" ? `-${at}` : at, from: null });
    const onchange = () => {
      const kept = Object.entries({ ...filters(), [at]: filter.value }).filter(([, text]) => text);
      set({ filters: String(new URLSearchParams(kept)) || null, from: null });
    };
    const title = "Part of a text, or a test such as =Ada, >= 5, 10..20 or < 1950-06-01";
    const filter = h("input", {
      type: "search",
      placeholder: "filter",
      "aria-label": `Filter ${name}`,
      title,
      size: 4,
      onchange,
    });
    filter.addEventListener("input", () => filter.value || onchange());
    /** @type {HTMLElement} */
    const cell = h("th", "", h("button", { onclick, title: `Sort by ${name}` }, name), h("div", "glance"), filter);
    return cell;
  };
  return h("tr", "", columns.map(heading), h("td"));
}

/**
 * @param {HTMLElement} head
 * @param {Rows} page
 * @param {ReturnType<typeof requestFor>} request
 */
function markHeadings(head, page, { sort, descending, filters }) {
  head.querySelectorAll("th").forEach((cell, at) => {
    cell.ariaSort = at === sort ? (descending ? "descending" : "ascending") : null;
    cell.classList.toggle("number", isNumbers(page, at) && !page.columns[at].tick);
    const filter = cell.querySelector("input");
    if (filter && filter !== document.activeElement) filter.value = filters[at] ?? "";
  });
}

/**
 * @param {Type | undefined} type
 * @param {Rows} page
 * @param {number | undefined} since
 */
function titleBar(type, page, since) {
  const count = (page.matching < page.total ? `${figure(page.matching)} of ` : "") + counted(page.total, "row");
  const time = since === undefined ? `at ${when(tick())}` : `from ${when(since)} to ${when(tick())}`;
  /** @type {Choice[]} */
  const spans = [
    ["tick", "At this tick"],
    ["all", "All so far"],
  ];
  if (type && recently(type)) spans.splice(1, 0, ["recent", "Recent"]);
  const span = type && (spanOf(type) === "recent" && !recently(type) ? "all" : spanOf(type));
  return [
    h("h2", "", type?.name ?? "Answer", h("small", "count", `${count} ${time}`)),
    !type &&
      isPlottable(page) &&
      segments(
        [
          ["", "Table"],
          ["chart", "Chart"],
        ],
        get("view") ?? "",
        (view) => set({ view }),
      ),
    type &&
      !type.transient &&
      segments(spans, span ?? "", (span) => set({ span, sort: null, filters: null, from: null })),
    type && h("pre", "declaration", code(type.declaration.replace(/\s*(\/\/.*)?\n\s*| +/g, " "))),
  ];
}

/**
 * @param {Cell[]} row
 * @param {Rows} page
 * @param {Type | undefined} type
 * @param {number} nth
 */
function tableRow(row, { columns, facts }, type, nth) {
  const cell = (/** @type {Cell} */ value, /** @type {number} */ at) => {
    const id = isRef(value) && value.label !== undefined && h("small", "id", brief(value.id));
    return h(
      "td",
      typeof value === "number" && !columns[at].tick ? "number" : "",
      typeof value === "number" && !Number.isInteger(value)
        ? h("span", { title: value }, Number(value.toPrecision(9)))
        : shown(value, columns[at].tick),
      id,
    );
  };
  // A row of history is explained as of when it began.
  const began = columns.findIndex(
    (column, at) => column.tick && ["at", "from"].includes(column.name) && at >= columns.length - 2,
  );
  const at = type && spanOf(type) !== "tick" ? Number(row[began]) : undefined;
  return h("tr", "", row.map(cell), h("td", "", facts && whyLink(facts[nth], at)));
}

/**
 * @param {Rows} page
 * @param {number} offset
 */
function pager({ matching, rows }, offset) {
  const last = Math.max(0, Math.ceil(matching / PAGE) - 1) * PAGE;
  const button = (/** @type {string} */ text, /** @type {number} */ from) =>
    h("button", { disabled: from === offset, onclick: () => set({ from: from || null }) }, text);
  const place = matching ? `${figure(offset + 1)}–${figure(offset + rows.length)} of ${figure(matching)}` : "No rows";
  const moves = [
    button("First", 0),
    button("Previous", Math.max(0, offset - PAGE)),
    button("Next", Math.min(last, offset + PAGE)),
  ];
  return [h("span", "place", place), matching > PAGE && h("div", "segments", moves, button("Last", last))];
}
