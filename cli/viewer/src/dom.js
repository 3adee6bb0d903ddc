// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

import { address, go } from "./state.js";

/** @import { Changes } from "./state.js" */
/** @typedef {Node | string | number | null | undefined | false} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */
/** @typedef {string | number | boolean | null | undefined | Record<string, string> | ((event: any) => unknown)} Prop */

/**
 * @param {HTMLElement | SVGElement} element
 * @param {Record<string, Prop>} props Attributes, `style` as an object, and listeners such as `onclick`.
 * @param {Child[]} children
 */
function build(element, props, children) {
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === null || value === undefined || value === false) continue;
    else if (typeof value === "object") Object.entries(value).forEach((it) => element.style.setProperty(...it));
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(2)) {
    if (child || child === 0) fragment.append(typeof child === "number" ? String(child) : child);
  }
  element.replaceChildren(fragment);
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string | Record<string, Prop>} [props] A string is its class.
 * @param {Child[]} children
 */
export function h(tag, props = {}, ...children) {
  const element = document.createElement(tag);
  build(element, typeof props === "string" ? { class: props || null } : props, children);
  return element;
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, Prop>} [props]
 * @param {Child[]} children
 */
export function svg(tag, props = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  build(element, props, children);
  return element;
}

/** @param {string} path */
export const icon = (path) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: path }));

/**
 * A link to a page. It takes along the tick of when it is followed, and not of when it was made.
 * @param {string} page
 * @param {Changes} changes
 * @param {Record<string, Prop>} props
 * @param {Child[]} children
 */
export function link(page, changes, props, ...children) {
  const onclick = (/** @type {MouseEvent} */ event) => {
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(page, changes);
  };
  const onpointerenter = () => element.setAttribute("href", address(page, changes));
  /** @type {HTMLAnchorElement} */
  const element = h("a", { ...props, href: address(page, changes), onclick, onpointerenter }, ...children);
  return element;
}

/**
 * Gives what runs its work only when its key is not the last one's, so that a part of a page is not drawn again for
 * nothing. Work that fails is tried again.
 */
export function whenChanged() {
  /** @type {string | undefined} */
  let last;
  return async (/** @type {unknown} */ key, /** @type {() => unknown} */ work) => {
    const text = JSON.stringify(key);
    if (text === last) return;
    last = undefined;
    await work();
    last = text;
  };
}

/** @param {string} name A custom property of the theme, for drawing on a canvas. */
export const themed = (name) => getComputedStyle(document.body).getPropertyValue(name).trim();
