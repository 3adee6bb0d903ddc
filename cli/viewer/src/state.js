// What is being looked at. The address holds all of it, as in `#/life?at=120&who=Person:7`.

import { world } from "./world.js";

/** @import { Ref } from "./types.js" */
/** @typedef {Record<string, string | number | null>} Changes `null` removes a key. */

/** These go along to the next page. */
const SHARED = ["at", "who"];

/** Browsers refuse a page that rewrites its address too often. */
const PAUSE = 150;

let page = "";
let params = new URLSearchParams();
let timer = 0;
/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener */
export const onChange = (listener) => listeners.push(listener);
export const notify = () => listeners.forEach((listener) => listener());
export const currentPage = () => page;

/** @param {string} key */
export const get = (key) => params.get(key);

/** The tick on the slider. Without one in the address it is the present, and follows it. */
export function tick() {
  const at = Number(get("at") ?? NaN);
  return Number.isInteger(at) ? Math.max(world.first, Math.min(at, world.now)) : world.now;
}

/** @returns {Ref | null} */
export function selection() {
  const [, type, id] = /^([^:]+):(.*)$/s.exec(get("who") ?? "") ?? [];
  return type ? { type, id } : null;
}

/** @param {Ref} who */
export const keyOf = (who) => `${who.type}:${who.id}`;

/**
 * The address of a page with these changes.
 * @param {string} to
 * @param {Changes} [changes]
 */
export function address(to, changes = {}) {
  const next = new URLSearchParams([...params].filter(([key]) => to === page || SHARED.includes(key)));
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) next.delete(key);
    else next.set(key, String(value));
  }
  const query = String(next).replaceAll("%3A", ":");
  return `#/${to}${query && "?"}${query}`;
}

/**
 * Goes somewhere that Back returns from.
 * @param {string} to
 * @param {Changes} [changes]
 */
export function go(to, changes) {
  const next = address(to, changes);
  write();
  if (next !== location.hash) history.pushState(null, "", next);
  read(next);
}

/**
 * Adjusts this page, without an entry in the browser's history.
 * @param {Changes} changes
 */
export function set(changes) {
  timer ||= setTimeout(write, PAUSE);
  read(address(page, changes));
}

/**
 * The same, for a default that a page has chosen while it is being brought up to date.
 * @param {string} key
 * @param {string} value
 */
export function settle(key, value) {
  params.set(key, value);
  timer ||= setTimeout(write, PAUSE);
}

/** @param {number} at */
export const travel = (at) => set({ at: at >= world.now ? null : Math.max(world.first, Math.round(at)) });

function write() {
  if (timer) history.replaceState(null, "", address(page));
  clearTimeout(timer);
  timer = 0;
}

/** @param {string} hash */
function read(hash) {
  const [, name, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  [page, params] = [name || "overview", new URLSearchParams(query)];
  notify();
}

export function followAddress() {
  addEventListener("popstate", () => {
    clearTimeout(timer);
    timer = 0;
    read(location.hash);
  });
  read(location.hash);
}
