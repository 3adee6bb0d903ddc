// The one tooltip, which follows the pointer, and the one pop-up, which stays until the next click.

import { fill, h } from "./dom.js";

/** @import { Child } from "./dom.js" */

const tip = document.body.appendChild(h("div", { class: "tooltip", role: "tooltip", hidden: true }));
const popup = document.body.appendChild(h("div", { class: "tooltip popup", role: "dialog", hidden: true }));

/**
 * @param {HTMLElement} box
 * @param {{ clientX: number, clientY: number }} point
 * @param {Child[]} content
 */
function place(box, { clientX: x, clientY: y }, content) {
  fill(box, ...content);
  box.hidden = false;
  const [width, height] = [box.offsetWidth, box.offsetHeight];
  box.style.left = `${Math.max(4, x + 14 + width > innerWidth ? x - 14 - width : x + 14)}px`;
  box.style.top = `${Math.max(4, y + 14 + height > innerHeight ? y - 14 - height : y + 14)}px`;
}

/**
 * @param {MouseEvent} event
 * @param {Child[]} content
 */
export function showTip(event, ...content) {
  if (popup.hidden) place(tip, event, content);
}

export function hideTip() {
  tip.hidden = true;
}

/**
 * The listeners that give an element a tooltip.
 * @param {() => Child} content
 */
export const tipped = (content) => ({
  onpointermove: (/** @type {MouseEvent} */ event) => showTip(event, content()),
  onpointerleave: hideTip,
});

/**
 * @param {MouseEvent} event
 * @param {Child[]} content
 */
export function showPopup(event, ...content) {
  event.stopPropagation();
  hideTip();
  // A click that was made with a key has no place of its own.
  const box = !event.detail && event.target instanceof Element && event.target.getBoundingClientRect();
  place(popup, box ? { clientX: box.left, clientY: box.top } : event, content);
  popup.querySelector("button")?.focus({ preventScroll: true });
}

export function hidePopups() {
  tip.hidden = popup.hidden = true;
}

addEventListener("click", () => (popup.hidden = true), { capture: true });
addEventListener("keydown", (event) => event.key === "Escape" && hidePopups());
