// The pages in a real browser, against the real binary.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";

import { launch, serve, visit, whilom } from "./browser.js";

const CY = "<script>alert(1)</script><img src=x onerror=alert(2)>";
let browser;

before(async () => (browser = await launch()));
after(() => browser.close());

/** A test with a server and a page of its own. Any error in the page fails it. */
function scene(name, run, [program, ...flags] = ["hamlet.wh", "--ticks", "8"]) {
  test(name, async (context) => {
    const server = await serve(fileURLToPath(new URL(program, import.meta.url)), ...flags);
    context.after(server.stop);
    const { page, faults, settled, open } = await visit(browser, server.address);
    context.after(() => page.close());
    const text = async (selector) => (await settled(), page.locator(selector).first().innerText());
    const texts = async (selector) => (await settled(), page.locator(selector).allInnerTexts());
    const slide = (tick) => page.locator("#slider").fill(String(tick));
    await run({ page, open, text, texts, slide, settled });
    assert.deepEqual([faults, await texts(".failure")], [[], []]);
  });
}

/** The pixel in the middle of the map. */
async function middle(page) {
  const { x, y, width, height } = await page.locator("canvas").boundingBox();
  return [x + width / 2, y + height / 2];
}

scene("the slider drives the page, and the address holds it", async ({ page, open, text, slide }) => {
  const married = () => text('.tile[data-type="Married"] b');
  await open("");
  assert.equal(await married(), "2");
  await slide(5);
  assert.deepEqual([await married(), await page.inputValue("#date")], ["0", "1900-01-06"]);
  await page.waitForURL(/#\/overview\?at=5$/);
  await page.reload();
  assert.deepEqual([await married(), await page.inputValue("#slider")], ["0", "5"]);
  await page.fill("#date", "1900-01-04");
  await page.press("#date", "Enter");
  await page.waitForURL(/at=3$/);
  assert.equal(await text('.tile[data-type="Person"] b'), "4");
  await page.click("nav >> text=Tables");
  assert.match(await text(".count"), /4 rows at 1900-01-04/);
  await page.goBack();
  assert.equal(await married(), "2");
});

scene("play stops at the end of history, and from there runs the world", async ({ page, open }) => {
  const last = async () => Number(await page.getAttribute("#slider", "max"));
  await open("#/overview?at=5");
  await page.click("#play");
  await page.waitForSelector('#play[title="Run the world"]');
  assert.deepEqual([await page.inputValue("#slider"), await last()], ["8", 8]);
  await page.click("#step");
  await page.waitForSelector('#slider[max="9"]');
  await page.click('#play[title="Run the world"]');
  await page.click("text=Run the world on");
  await page.waitForFunction(() => document.querySelector("#slider").max > 11);
  await page.click("#play");
  await page.waitForSelector('#play[title="Run the world"]');
  const paused = await last();
  await page.click("#back");
  assert.deepEqual([await page.inputValue("#slider"), await last()], [String(paused - 1), paused]);
});

scene("a biography leads to why a marriage ended", async ({ page, open, text, texts, slide }) => {
  await open("");
  await page.fill(".search input", "ad");
  await page.click(".results >> text=Ada");
  assert.deepEqual([await text("h1"), await page.inputValue(".search input")], ["Ada", ""]);
  assert.deepEqual(await texts('.lane[data-kind="Married"] .span'), ["Bo", CY.slice(0, 47) + "…"]);
  assert.match(await text(".beats li"), /1900-01-03\s+Ada married Bo\./);
  await slide(2);
  assert.deepEqual(await texts('.tie[data-type="Married"] .who'), ["Bo"]);
  await page.click('.lane[data-kind="Married"] .span >> text=Bo');
  await page.click("text=Why it ended");
  assert.match(await text(".reason"), /Married\.end\(Ada \(1\), Bo \(2\)\)/);
  while (!(await text(".reasons")).includes("the rule end Person(2)")) {
    await page.locator(".reasons details:not([open]) > summary").first().click();
    await page.waitForSelector("text=Running that tick", { state: "detached" });
  }
});

scene("the map shows what stood there then, under the pointer", async ({ page, open, text, texts, slide }) => {
  const colour = () =>
    page.$eval("canvas", (it) => [
      ...it.getContext("2d").getImageData(it.width / 2 + 20, it.height / 2 + 20, 1, 1).data,
    ]);
  await open("#/map");
  await page.mouse.move(...(await middle(page)));
  assert.match(await text("[role=tooltip]"), /Old Mill\s+use\s+Mill/);
  assert.equal((await colour())[3], 255);
  await page.mouse.click(...(await middle(page)));
  await page.waitForURL(/who=Place:3/);
  await slide(4);
  assert.deepEqual(await texts(".legend span"), ["Cottage"]);
  assert.deepEqual(await colour(), [0, 0, 0, 0]);
});

scene(
  "a click on the overlay moves the observer, and what wakes says why",
  async ({ page, open, text, texts, slide }) => {
    const herds = () => texts('.census [data-type="Herd"] td');
    await open("#/domains");
    assert.deepEqual(await herds(), ["0", "0", "9"]);
    await page.mouse.click(...(await middle(page)));
    await page.waitForSelector(".wakeful li");
    assert.deepEqual([await herds(), await texts(".wakeful button")], [["1", "0", "8"], ["Herd 4"]]);
    assert.match(await text(".wakeful small"), /plain\.wh:\d+ gives it attention/);
    await page.click(".wakeful button");
    assert.match(await text(".standing"), /awake since tick \d.*debt\s+40\s+trust\s+0\.5\s.*visibility 1,/s);
    await page.selectOption('[aria-label="Shade"]', "debt");
    assert.deepEqual(await texts(".scale .ends span"), ["0", "80"]);
    // The engine's ids are too large for a JavaScript number, so neighbours would be confused if one became one.
    await open("#/tables?type=Grazer");
    const ids = await page.$$eval("tbody td:first-child a", (links) => links.map((link) => link.title));
    await page.click("tbody tr:nth-child(2) a");
    assert.match(ids[1], /^Grazer \d{19}$/);
    assert.ok(new Set(ids).size === 4 && (await text(".heading p")).startsWith(ids[1]), ids.join());
    await open("#/domains");
    await slide(1);
    await page.selectOption('[aria-label="Shade"]', "width of trust");
    assert.deepEqual(
      [await herds(), await texts(".scale .ends span")],
      [
        ["0", "0", "9"],
        ["0.5", "0.5"],
      ],
    );
  },
  ["plain.wh", "--ticks", "2"],
);

scene("a table is sorted, filtered and paged", async ({ page, open, text, texts }) => {
  await open("#/tables");
  await page.fill(".query input", "n in 0..250, odd = n % 2");
  await page.click(".query button");
  await page.click('th button:text-is("n")');
  await page.click('th button:text-is("n")');
  await page.fill('[aria-label="Filter odd"]', "1");
  await page.press('[aria-label="Filter odd"]', "Enter");
  await page.click("text=Next");
  assert.equal(await text(".place"), "101–125 of 125");
  assert.deepEqual((await texts("tbody td:first-child")).slice(0, 2), ["49", "47"]);
  await page.click("button >> text=Chart");
  await page.waitForSelector(".plot svg");
});

scene("an input is given from the query box, and quick steps all count", async ({ page, open, text }) => {
  await open("#/tables?type=Person");
  await page.fill(".query input", "do end Person(4) after 2");
  await page.click(".query button");
  await page.waitForSelector("text=takes effect");
  await page.$eval("#step", (step) => [step.click(), step.click(), step.click()]);
  await page.waitForSelector('#slider[max="11"]');
  assert.match(await text(".count"), /2 rows at 1900-01-12/);
});

scene("a family, a network, stories and rules are drawn", async ({ page, open, text, texts }) => {
  await open("#/family?who=Person:4&at=5");
  assert.deepEqual([await texts(".tree b"), await texts(".tree .gone b")], [["Dee", "Ada", "Bo"], ["Bo"]]);
  await open("#/network?who=Person:1&at=2");
  assert.deepEqual(await texts(".panel li button"), ["Bo"]);
  await open("#/stories?at=5&mode=open");
  assert.match(await text(".story"), /by 1900-01-15\s+Married\.start/);
  await open("#/rules");
  await page.click(".costs >> text=set p.coins");
  assert.match(await text(".chosen"), /reads\s+(Person, )?Gift\s+changes\s+Person/);
  assert.equal(await page.locator(".flow circle").count(), 8);
});

scene("a fork is shown beside its parent", async ({ page, open, text }) => {
  await open("#/forks?at=1");
  await page.fill('[aria-label="Constant"]', "GIFT=7");
  await page.click("text=Fork at 1900-01-02");
  await page.waitForSelector("text=What differs");
  assert.match(await text(".heading p"), /first differ at 1900-01-04/);
  assert.match(await text(".differences tbody"), /Gift occurs\s+Ada · coins\s5\s+Ada · coins\s7/);
});

scene("a name stays text on every page", async ({ page, open, text }) => {
  for (const name of ["tables?", "life?", "family?", "network?", "stories?", "why?fact=Married(1,3)&"]) {
    await open(`#/${name}who=Person:3`);
    assert.ok((await text("#page")).includes(CY.slice(0, 30)), name);
    assert.equal(await page.locator("#page script, #page img").count(), 0);
  }
});

for (const program of ["bare.wh", "plain.wh"]) {
  scene(
    `every page opens for ${program}`,
    async ({ page, open, texts }) => {
      await open("");
      for (const title of await texts("#sidebar nav a")) {
        await page.click(`#sidebar nav [title="${title}"]`);
        assert.deepEqual([title, await texts(".failure")], [title, []]);
      }
    },
    [program],
  );
}

scene("a page that the world has nothing for says what it needs", async ({ open, text }) => {
  await open("#/domains");
  assert.match(await text(".empty"), /needs a domain/);
});

scene("a tie names what the other is, and why takes names", async ({ page, open, text, texts }) => {
  await open("#/life?who=Person:1");
  assert.deepEqual(await texts('.tie[data-type="Person"] li > span'), ["mother of Dee"]);
  await open("#/why");
  await page.fill(".query input", "Married.end(Ada, Bo)");
  await page.click(".query button");
  assert.match(await text(".reason"), /Married\.end\(Ada \(1\), Bo \(2\)\) occurred/);
});

scene("in a narrow window every page is in reach, and a graph has the whole width", async ({ page, open }) => {
  await page.setViewportSize({ width: 400, height: 800 });
  await open("#/rules");
  const [last, graph] = await Promise.all(['nav [title="Forks"]', ".flow"].map((it) => page.locator(it).boundingBox()));
  assert.ok(last.x + last.width <= 400 && graph.width > 350, JSON.stringify([last, graph]));
});

test("the present follows another process that runs the world", async (context) => {
  const folder = mkdtempSync(join(tmpdir(), "whilom-"));
  const world = join(folder, "hamlet.whdb");
  whilom("run", fileURLToPath(new URL("hamlet.wh", import.meta.url)), "--ticks", "5", "--out", world);
  const server = await serve(world);
  const { page, open } = await visit(browser, server.address);
  context.after(async () => (await page.close(), server.stop(), rmSync(folder, { recursive: true })));
  await open("");
  whilom("run", world, "--ticks", "3");
  await page.waitForSelector('.tile[data-type="Married"] b:text-is("2")');
  assert.equal(await page.inputValue("#slider"), "8");
});
