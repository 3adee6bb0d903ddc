// Starts the viewer, and keeps the page that the address names up to date.

import { abandon, isAbandoned } from "./api.js";
import { fill, h, icon, link } from "./dom.js";
import { PAGES } from "./pages/all.js";
import { empty, failure } from "./parts.js";
import { searchBox } from "./search.js";
import { currentPage, followAddress, notify, onChange } from "./state.js";
import { buildTimeline } from "./timeline.js";
import { hidePopups } from "./tooltip.js";
import { loadWorld, world } from "./world.js";

/** @import { Page } from "./types.js" */

const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const nav = h("nav", { "aria-label": "Pages" });

/** @type {{ page: Page, notice: HTMLElement, update: () => Promise<void> } | undefined} */
let open;
let isStale = false;
/** @type {Promise<void> | undefined} */
let updating;

/** @param {Page} page */
function turnTo(page) {
  abandon();
  hidePopups();
  const [root, notice] = [h("div", `page ${page.id}-page`), h("div", "notice")];
  fill(part("page"), notice, root);
  part("page").scrollTop = 0;
  const lacking = async () => fill(root, empty(`Nothing for ${page.title}`, `This page needs ${page.needs}.`));
  open = { page, notice, update: (page.isOffered?.() ?? true) ? page.open(root) : lacking };
  document.title = `${page.title} · ${world.name}`;
  const entry = (/** @type {Page} */ it) =>
    link(it.id, {}, { "aria-current": it === page && "page", title: it.title }, icon(it.icon), h("span", "", it.title));
  fill(nav, PAGES.filter((it) => it.isOffered?.() ?? true).map(entry));
}

/** One update runs at a time. Of the changes that come meanwhile, only the last is drawn. */
async function catchUp() {
  document.body.dataset.busy = "";
  await Promise.resolve();
  while (isStale && open) {
    isStale = false;
    const { notice, update } = open;
    await update().then(
      () => fill(notice),
      (error) => isAbandoned(error) || fill(notice, failure(error)),
    );
  }
  delete document.body.dataset.busy;
  updating = undefined;
}

function refresh() {
  const page = PAGES.find((it) => it.id === currentPage()) ?? PAGES[0];
  if (page !== open?.page) turnTo(page);
  isStale = true;
  updating ??= catchUp();
}

async function start() {
  await loadWorld();
  const brand = h("div", "brand", h("img", { src: "icon.svg", alt: "" }), h("span", "", "Whilom"));
  const about = h("div", "about", h("strong", "", world.name), `seed ${world.seed}`, !world.saved && " · not saved");
  fill(part("sidebar"), brand, searchBox(), nav, about);
  buildTimeline(part("timeline"), async () => updating);
  onChange(refresh);
  addEventListener("resize", notify);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", notify);
  followAddress();
}

start().catch((error) => fill(part("page"), failure(error)));
