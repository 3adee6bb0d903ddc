// The time slider, over a picture of the population, with play, pause and step.

import { call } from "./api.js";
import { sparkline } from "./charts/curve.js";
import { fill, h, icon } from "./dom.js";
import { failure, figure, menu } from "./parts.js";
import { notify, onChange, tick, travel } from "./state.js";
import { strides, timeMarks, when } from "./time.js";
import { showPopup } from "./tooltip.js";
import { loadWorld, mainType, world } from "./world.js";

const [PLAY, PAUSE] = ["M8 5.5v13l11-6.5z", "M7.5 5.5h3v13h-3zM13.5 5.5h3v13h-3z"];
const [BACK, ON] = ["M17 6v12l-8-6zM6.5 6v12", "M7 6v12l8-6zM17.5 6v12"];

/** The least time between two frames of play. */
const FRAME = 120;
/** How often a saved world is looked at for new ticks. */
const GLANCE = 2000;

/**
 * Runs a world on, a slice of time in each call, for as long as `goOn` says so.
 * @param {"main" | "beside"} which
 * @param {number} ticks
 * @param {(report: string) => boolean} goOn It is told the rate and the time left.
 */
export async function run(which, ticks, goOn) {
  const [began, target] = [performance.now(), which === "main" ? world : (world.beside ?? world)];
  for (let left = ticks; left > 0;) {
    ({ now: target.now, left } = await call("step", { world: which, ticks: left }));
    const rate = (1000 * (ticks - left)) / (performance.now() - began);
    const rest = left ? `, ${figure(Math.ceil(left / rate))} s left` : "";
    if (!goOn(`${figure(Number(rate.toPrecision(2)))} ticks a second${rest}`)) return;
  }
}

/**
 * @param {HTMLElement} root
 * @param {() => Promise<unknown>} drawn Waits until the page has caught up.
 */
export function buildTimeline(root, drawn) {
  // Unless the world is too young to tell, a stride plays it all in some hundreds of frames.
  let stride = (strides().findLast(([ticks]) => ticks <= (world.now - world.first) / 100) ?? [1])[0];
  /** The steps that were asked for while one was under way. */
  let queued = 0;
  let mayRun = world.now === 0 && !world.saved;
  let [isMoving, isWanted, report, pictured] = [false, false, "", -1];

  const button = (/** @type {string} */ id, /** @type {(event: MouseEvent) => unknown} */ onclick) =>
    h("button", { id, onclick });
  const [back, on] = [button("back", () => travel(tick() - stride)), button("step", (event) => begin(event, false))];
  const play = button("play", (event) => (isMoving ? (isWanted = false) : begin(event, true)));
  const date = h("input", { id: "date", "aria-label": "Date or tick", spellcheck: "false", onchange: jump });
  /** @type {HTMLInputElement} */
  const slider = h("input", {
    id: "slider",
    type: "range",
    "aria-label": "Time",
    oninput: () => travel(+slider.value),
  });
  const [status, picture, marks, notice] = [h("small"), h("div", "picture"), h("div", "marks"), h("div", "notice")];
  const present = h("button", { id: "present", onclick: () => travel(world.now) }, "Now");
  const track = h("div", "track", picture, slider, marks);
  /** @type {[string, string][]} */
  const choices = strides().map(([ticks, name]) => [String(ticks), name]);
  const strideMenu = menu("Step", choices, String(stride), (ticks) => (stride = Number(ticks)));
  fill(
    root,
    notice,
    h("div", "transport", back, play, on),
    h("div", "clock", date, status),
    track,
    strideMenu,
    present,
  );
  notice.addEventListener("click", () => fill(notice));

  /**
   * Asks before it first runs the world, since one who presses play may only mean to watch.
   * @param {MouseEvent} event
   * @param {boolean} repeats
   */
  function begin(event, repeats) {
    if (mayRun || tick() < world.now || !world.writable || !(repeats || world.saved)) return move(repeats);
    const watch = () => (travel(world.first), move(true));
    const goOn = () => ((mayRun = true), move(repeats));
    const choices = h(
      "div",
      "actions",
      repeats && world.now > world.first && h("button", { class: "primary", onclick: watch }, "Play the history"),
      h("button", { onclick: goOn }, "Run the world on"),
    );
    const cost = world.saved ? `New ticks are saved in ${world.name}.` : "New ticks are not saved.";
    showPopup(event, h("strong", "", "This is the end of history"), cost, choices);
  }

  /**
   * Goes on by a stride, or by one after another. Only a move that begins in the present runs the world.
   * @param {boolean} repeats
   */
  async function move(repeats) {
    if (isMoving) return void queued++;
    const runs = tick() === world.now && world.writable;
    if (!runs && repeats && tick() === world.now) travel(world.first);
    [isMoving, isWanted, queued] = [true, true, 0];
    fill(notice);
    try {
      do {
        const frame = repeats && new Promise((resolve) => setTimeout(resolve, FRAME));
        show();
        if (runs) await run("main", stride, (text) => ((report = text), notify(), isWanted));
        else travel(tick() + stride);
        await Promise.all([drawn(), frame]);
      } while ((repeats || queued-- > 0) && isWanted && (runs || tick() < world.now));
    } catch (error) {
      fill(notice, failure(error));
    }
    if (runs) await loadWorld().catch((error) => fill(notice, failure(error)));
    [isMoving, report] = [false, ""];
    notify();
  }

  async function jump() {
    try {
      travel((await call("tick", { at: date.value.replace(/^tick /, "") })).tick);
      fill(notice);
      date.blur();
      show();
    } catch (error) {
      fill(notice, failure(error));
    }
  }

  /**
   * @param {HTMLElement} control
   * @param {string} path
   * @param {string} label
   */
  function dress(control, path, label) {
    if (control.title === label) return;
    fill(control, icon(path));
    control.title = control.ariaLabel = label;
  }

  function show() {
    const [at, span] = [tick(), Math.max(1, world.now - world.first)];
    const runs = at === world.now && world.writable;
    const kept = world.saved ? ", and save it" : "";
    dress(back, BACK, "Step back");
    dress(on, ON, runs ? `Run the world one step${kept}` : "Step on");
    dress(play, isMoving ? PAUSE : PLAY, isMoving ? "Pause" : runs ? `Run the world${kept}` : "Play the history");
    root.classList.toggle("live", runs);
    Object.assign(slider, { min: world.first, max: world.now, value: at, ariaValueText: when(at) });
    track.style.setProperty("--share", `${(100 * (at - world.first)) / span}%`);
    if (document.activeElement !== date) date.value = when(at);
    const place = at < world.now ? "the past" : "the present";
    status.textContent = report || (world.calendar ? `tick ${figure(at)} · ${place}` : place);
    [back.disabled, on.disabled, present.disabled] = [at === world.first, at === world.now && !runs, at === world.now];
    const mark = (/** @type {[number, string]} */ [where, label]) =>
      h("span", { style: { left: `${(100 * (where - world.first)) / span}%` } }, label);
    fill(marks, timeMarks(world.first, world.now, track.clientWidth / 80).map(mark));
    if (pictured !== world.now && (!isMoving || world.now > 1.05 * pictured)) paint();
  }

  async function paint() {
    const type = mainType();
    pictured = world.now;
    // The slider works as well without its picture.
    const answer = type && (await call("population", { type: type.name }).catch(() => null));
    if (answer) fill(picture, sparkline(answer.points), sparkline(answer.points));
  }

  /** Another process may be writing to a saved world. Whoever is in the present follows it. */
  async function follow() {
    const isIdle = () => !isMoving && !document.hidden && !("busy" in document.body.dataset);
    const isBehind = async (/** @type {string} */ which, /** @type {number} */ now) =>
      (await call("tick", { world: which })).tick !== now;
    try {
      const beside = world.beside?.saved && world.beside;
      if (isIdle() && ((await isBehind("main", world.now)) || (beside && (await isBehind("beside", beside.now)))))
        await loadWorld().then(notify);
    } catch {
      // The next thing that the user asks for says what is wrong.
    }
    setTimeout(follow, GLANCE);
  }

  if (world.saved || world.beside) setTimeout(follow, GLANCE);
  addEventListener("keydown", (event) => {
    const isElsewhere =
      event.target instanceof Element && event.target.closest("input, select, textarea, button, summary");
    const control = { ArrowLeft: back, ArrowRight: tick() < world.now ? on : null, " ": play }[event.key];
    if (!control || isElsewhere || event.altKey || event.ctrlKey || event.metaKey) return;
    // A stray key must not run a world on.
    if (control === play && !isMoving && tick() === world.now) return;
    event.preventDefault();
    control.click();
  });
  onChange(show);
}
