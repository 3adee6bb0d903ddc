// Calls to the server. Their addresses are relative, so they carry the token.

/** @import { Answers } from "./types.js" */

const KEPT = 200;
const MAX_KEPT_LENGTH = 400_000;

/** @type {Map<string, unknown>} */
const known = new Map();
let wanted = new AbortController();

/**
 * @template {keyof Answers} K
 * @param {K} name
 * @param {object} [fields]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Answers[K]>}
 */
export async function call(name, fields = {}, signal) {
  return JSON.parse(await post(name, JSON.stringify(fields), signal));
}

/**
 * A page's question about a tick that it names. The past never changes, so small answers are kept.
 * @template {keyof Answers} K
 * @param {K} name
 * @param {{ at: number } & Record<string, unknown>} fields
 * @returns {Promise<Answers[K]>}
 */
export async function ask(name, fields) {
  const body = JSON.stringify(fields);
  const key = name + body;
  let answer = known.get(key);
  if (!known.delete(key)) {
    const text = await post(name, body, wanted.signal);
    answer = JSON.parse(text);
    if (text.length > MAX_KEPT_LENGTH && name !== "episodes") return /** @type {Answers[K]} */ (answer);
  }
  known.set(key, answer);
  if (known.size > KEPT) known.delete(known.keys().next().value ?? "");
  return /** @type {Answers[K]} */ (answer);
}

/** Drops the questions that are under way, which stops them on the server too. */
export function abandon() {
  wanted.abort();
  wanted = new AbortController();
}

/** For when another world takes the place of one. */
export function forget() {
  known.clear();
}

/** @param {unknown} error */
export const isAbandoned = (error) => error instanceof DOMException && error.name === "AbortError";

/**
 * @param {string} name
 * @param {string} body
 * @param {AbortSignal} [signal]
 */
async function post(name, body, signal) {
  const response = await fetch(`api/${name}`, { method: "POST", body, signal }).catch((error) => {
    throw isAbandoned(error) ? error : new Error("The server does not answer. Has `whilom serve` ended?");
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text ? JSON.parse(text).error : response.statusText);
  return text;
}
