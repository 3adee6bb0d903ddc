// Ticks as dates, and dates that are round enough for an axis.

import { world } from "./world.js";

const HOUR = 3600;
const DAY = 24 * HOUR;
const YEAR = 365.2425 * DAY;

/** The seconds in a tick, which for months is the mean. */
function length() {
  const calendar = world.calendar;
  return calendar ? (calendar.seconds ?? ((calendar.months ?? 0) * YEAR) / 12) : 0;
}

/**
 * When a tick begins, if the world has a calendar and that has a year for it.
 * @param {number} tick
 */
function moment(tick) {
  if (!world.calendar) return null;
  const { start, seconds = 0, months = 0 } = world.calendar;
  const date = new Date(Date.parse(`${start}Z`) + tick * seconds * 1000);
  if (months) {
    const day = date.getUTCDate();
    date.setUTCMonth(date.getUTCMonth() + tick * months + 1, 0);
    date.setUTCDate(Math.min(day, date.getUTCDate()));
  }
  return Math.abs(date.getUTCFullYear()) <= 9999 ? date : null;
}

/**
 * A tick's date, with the time of day if there are many ticks in a day, or else its number.
 * @param {number} tick
 */
export function when(tick) {
  const [day, time] = moment(Math.round(tick))?.toISOString().split("T") ?? [];
  if (!day) return `tick ${Math.round(tick)}`;
  return length() >= 6 * HOUR ? day : `${day} ${time.slice(0, length() < 60 ? 8 : 5)}`;
}

/**
 * The year alone, in a history that has many.
 * @param {number} tick
 */
export const roughly = (tick) =>
  world.now * length() > 8 * YEAR ? String(moment(tick)?.getUTCFullYear() ?? tick) : when(tick).replace("tick ", "");

/** @type {[string, number][]} */
const UNITS = [
  ["year", YEAR],
  ["month", YEAR / 12],
  ["day", DAY],
  ["hour", HOUR],
  ["minute", 60],
  ["second", 1],
];

/**
 * A count of ticks in the largest unit of which it has two.
 * @param {number} ticks
 */
export function duration(ticks) {
  const seconds = ticks * length() * 1.00001;
  const unit = UNITS.find(([, each]) => seconds >= 2 * each || Math.abs(seconds / each - 1) < 0.01);
  const count = unit ? Math.max(1, Math.floor(seconds / unit[1])) : ticks;
  return `${count.toLocaleString("en")} ${unit?.[0] ?? "tick"}${count === 1 ? "" : "s"}`;
}

/** The strides that play and step can take, in ticks, each with its name. */
export function strides() {
  /** @type {[number, string][]} */
  const natural = [
    [HOUR, "1 hour"],
    [DAY, "1 day"],
    [7 * DAY, "1 week"],
    [YEAR / 12, "1 month"],
    [YEAR, "1 year"],
  ];
  /** @type {[number, string][]} */
  const longer = length()
    ? natural.map(([seconds, name]) => [Math.round(seconds / length()), name])
    : [10, 100, 1000].map((ticks) => [ticks, `${ticks} ticks`]);
  return [/** @type {[number, string]} */ ([1, "1 tick"]), ...longer.filter(([ticks]) => ticks > 1)];
}

/**
 * The least of 1, 2, 5, 10, 20 and so on that is no less than a number.
 * @param {number} least
 */
export function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(least || 1));
  return decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
}

/**
 * At most about `most` round moments between two ticks, each as a tick and its label.
 * @param {number} from
 * @param {number} to
 * @param {number} most
 * @returns {[number, string][]}
 */
export function timeMarks(from, to, most) {
  const [first, last, gap] = [moment(from), moment(to), ((to - from) * length()) / most];
  /** @type {[number, string][]} */
  const marks = [];
  if (!first || !last || last <= first || gap < 1) {
    const step = Math.max(1, roundStep((to - from) / most));
    for (let tick = Math.ceil(from / step) * step; tick <= to; tick += step)
      marks.push([tick, tick.toLocaleString("en")]);
    return marks;
  }
  for (const [date, label] of roundDates(first, Math.max(gap, length()))) {
    if (date > last) break;
    if (date >= first) marks.push([from + ((+date - +first) / (+last - +first)) * (to - from), label]);
  }
  return marks;
}

/**
 * Round moments from one before `first` on, at least `gap` seconds apart.
 * @param {Date} first
 * @param {number} gap
 * @returns {Generator<[Date, string]>}
 */
function* roundDates(first, gap) {
  const spans = [1, 5, 15, 60, 300, 900, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY];
  const seconds = spans.find((span) => span >= gap);
  const months = [1, 3, 6].find((count) => (count * YEAR) / 12 >= gap) ?? 12 * Math.max(1, roundStep(gap / YEAR));
  for (let nth = 0; ; nth++) {
    const date = new Date(seconds ? (Math.floor(+first / 1000 / seconds) + nth) * seconds * 1000 : 0);
    if (!seconds) date.setUTCFullYear(0, (Math.floor((first.getUTCFullYear() * 12) / months) + nth) * months);
    const [year, month] = [date.getUTCFullYear(), date.toLocaleString("en", { month: "short", timeZone: "UTC" })];
    const time = date.toISOString().split("T")[1];
    if (!seconds) yield [date, months < 12 ? `${month} ${year}` : String(year)];
    else
      yield [date, time.startsWith("00:00:00") ? `${date.getUTCDate()} ${month}` : time.slice(0, seconds < 60 ? 8 : 5)];
  }
}
