// Uses the site of the three-year history in tests/it/site/history.rs, from files and by keyboard.
// It runs in that dataset's folder, and `tests/it/site/mod.rs` starts it.
/* global all, one, axe */

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Readable } from "node:stream";
import { after, afterEach, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { Tab } from "./chromium.mjs";

// Unlike `import`, this looks in NODE_PATH.
const require = createRequire(import.meta.url);
const FeedParser = require("feedparser");
const AXE = readFileSync(require.resolve("axe-core/axe.min.js"), "utf8");

const ROOT = pathToFileURL("site/").href;
const ODD_NAME = 'a/<b>&%41"';
const ODD = "servers/a%252F%253Cb%253E%2526%252541%2522/";
const NOTES = "servers/notes/";
const PHONE = { width: 360, scheme: "dark" };

const tab = await Tab.start(process.env.CHROMIUM, process.env.PROFILE);
after(() => tab.close());
afterEach(() => {
  assert.deepEqual(tab.problems.splice(0), []);
  const isOutside = (url) => !url.startsWith(ROOT) && !url.startsWith("data:");
  assert.deepEqual(tab.requests.filter(isOutside), []);
});

const read = (path) => readFileSync(new URL(path, ROOT), "utf8");
const open = (path, options) => tab.open(ROOT + path, options);
const text = async (selector) => (await tab.texts(selector)).join(" ");
const openSteps = () => tab.run(() => all(".step > details[open]").map((step) => step.id));
const arrivesAt = (path) => tab.until((url) => location.href === url, ROOT + path);

async function search(query) {
  await open(`search.html?q=${encodeURIComponent(query)}`);
  await tab.until((query) => one("#results").dataset.query === query, query);
  return tab.texts(".results li > p");
}

async function parseFeed(path) {
  const parser = Readable.from([read(path)]).pipe(new FeedParser({ strict: true }));
  const entries = [];
  for await (const entry of parser) entries.push(entry);
  return entries;
}

test("a row names its impacts and its tools, and a tool has its definition and history", async () => {
  await open(`${NOTES}index.html`);
  const [newest] = await tab.texts(".step summary.summary");
  assert.match(newest, /^2032-12-31 observed 1.2.0 → 2.0.0 breaking text 5 modified: search, .*; 1 renamed: read_note/);
  await tab.activate(".names a", "search");
  await arrivesAt(`${NOTES}tools.html#tool/search`);
  assert.deepEqual(await openSteps(), ["tool/search"]);
  const shown = await text(".step > details[open]");
  assert.match(shown, /5 observed changes, 1 reconstructed change search\(query: string\) description Finds indigo notes\./);
  assert.match(shown, /2030-02-09 1.0.0 → 1.1.0 text modified observed .* Finds redgreen notes/);
  assert.match(shown, /2029-12-20 0.23.0 text modified reconstructed .* through the upgraded parser/);

  await open(`${NOTES}tools.html#tool/get_note`);
  assert.match(await text(".step > details[open]"), /breaking renamed to read_note/);
  await open("servers/wide/tools.html#tool/part_204");
  await arrivesAt("servers/wide/tools-2.html#tool/part_204");
  assert.deepEqual(await openSteps(), ["tool/part_204"]);
});

test("search finds servers, tools and changed text, and loads its index only when used", async () => {
  await open("index.html");
  assert.deepEqual(tab.requests.filter((url) => url.includes("/search/")), []);
  await tab.run(() => one("#query").focus());
  await tab.send("Input.insertText", { text: "TEAL" });
  await tab.press("Enter");
  await tab.until(() => one("#results")?.dataset.query === "TEAL");
  assert.deepEqual(await tab.texts(".results pre"), ["Finds tealamber notes.", "Finds greenteal notes."]);
  const entryFiles = readdirSync("site/search").filter((name) => name.startsWith("entries-"));
  assert.ok(tab.requests.filter((url) => url.includes("/search/entries-")).length < entryFiles.length);
  await tab.activate(".results a");
  await arrivesAt(`${NOTES}2031.html#2031-08-23/tool/search`);
  assert.deepEqual(await openSteps(), ["2031-08-23"]);

  assert.deepEqual(await search("cal"), ["calm 1.36.0 · reference", "clock tool of calm"]);
  assert.equal((await search("read_note"))[0], "read_note tool of notes");
  assert.equal((await search("get_item_11 notes"))[0], "get_item_11 tool of notes, no longer served");
  assert.deepEqual(await search("upgraded parser"), ["search text modified in notes 0.23.0, 2029-12-20, reconstructed"]);
  assert.deepEqual(await search("zebra"), []);
  assert.equal((await search("part")).length, 20);
  await tab.activate("#results button");
  await tab.until(() => all(".results li").length === 40);
});

test("opening a step puts it into the address, and a second link closes the first", async () => {
  await open(`${NOTES}2029.html`);
  await tab.activate("summary", "0.11.0 → 0.12.0");
  await arrivesAt(`${NOTES}2029.html#v0.12.0`);
  await tab.activate("details[open] .edit .permalink");
  await arrivesAt(`${NOTES}2029.html#v0.12.0/tool/get_item_5`);
  await tab.run(() => (location.hash = "v0.2.0/tool/get_item_1"));
  await tab.until(() => one("[id='v0.2.0']").open);
  assert.deepEqual(await openSteps(), ["v0.2.0"]);
  await tab.activate("summary", "0.1.0 → 0.2.0");
  await arrivesAt(`${NOTES}2029.html`);
});

test("old links lead to their steps", async () => {
  for (const [old, permanent, step] of [
    ["index.html#release-16", "2029.html#v0.16.0", "v0.16.0"],
    ["index.html#v0.2.0/tool/get_item_1", "2029.html#v0.2.0/tool/get_item_1", "v0.2.0"],
    ["index.html#2030-02-09", "index.html#2030-02-09", "2030-02-09"],
    ["2029.html#v0.2.0/tool/gone", "2029.html#v0.2.0/tool/gone", "v0.2.0"],
  ]) {
    await open(NOTES + old);
    await arrivesAt(NOTES + permanent);
    assert.deepEqual(await openSteps(), [step]);
  }
  await open("servers/calm/index.html#2030-01-30-v1.1.0");
  await arrivesAt("servers/calm/2030.html#2030-01-30-v1.1.0");
  assert.equal(await text(":target"), "2030-01-30 observed 1.0.0 → 1.1.0 no definition changed");
  for (const [page, anchors] of [
    ["index.html", "how-often who why latest servers releases data"],
    [`${NOTES}index.html`, "timeline findings releases"],
  ]) {
    for (const anchor of anchors.split(" ")) assert.ok(read(page).includes(`id="${anchor}"`), anchor);
  }
});

/** The visible comparison, in the form that a terminal gives it. */
function reviewAsPrinted() {
  const marked = (node) => ({ DEL: `[-${node.textContent}-]`, INS: `{+${node.textContent}+}` })[node.tagName];
  const lines = all(".verdict, #review h2, #review .line, .notes").filter((it) => it.checkVisibility());
  const [verdict, notes, ...review] = lines.map((it) => [...it.childNodes].map((node) => marked(node) ?? node.textContent).join(""));
  return [verdict, ...review, notes, `${one(".chosen h2").textContent.split(": ")[1]}.`].join(" ");
}

test("a version's comparison is the review that diff prints", async () => {
  const spaced = (text) => text.replace(/\s+/g, " ").trim();
  const reviews = Object.entries(JSON.parse(readFileSync("reviews.json", "utf8")));
  assert.equal(reviews.length, 4);
  for (const [version, printed] of reviews) {
    await open(`${NOTES}compare.html#v${version}`);
    // The last line of `diff` is about its exit status.
    assert.equal(spaced(await tab.run(reviewAsPrinted)), spaced(printed.replace(/^Passed, although .*$/m, "")));
  }
  assert.match(await text("#review"), /witness: search\({}\) was accepted, and is now refused/);

  await tab.run(() => one("#from").focus());
  await tab.press("ArrowDown");
  await arrivesAt(`${NOTES}compare.html#v1.1.0`);
  assert.match(await text(".comparison"), /^1.1.0 → 2.0.0: .* driftlog diff notes@1.1.0 notes@2.0.0$/);
  await open("servers/calm/compare.html#v1.3.0");
  assert.match(await text("main"), /1.3.0 → 1.36.0: 0 changes .* the same definitions/);
});

test("a term is explained where it stands, and a reason is given once", async () => {
  await open(`${NOTES}index.html`, PHONE);
  for (const [term, meaning] of [
    ["adopted", /first approved/],
    ["o200k", /tokeniser/],
    ["Well formed", /follows the MCP specification/],
    ["breaking", /no longer does/],
    ["witness", /old schema accepts/],
    ["high", /five severities/],
    ["DRIFT-003", /description or title changed/],
  ]) {
    await tab.activate("a.term", term);
    assert.match(await text("#explanation"), meaning);
    assert.ok(await tab.run(() => one("#explanation").getBoundingClientRect().right <= innerWidth));
  }
  await tab.press("Escape");
  assert.equal(await text("#explanation"), "");
  assert.ok((await tab.texts(".reasons li")).includes("the description changed (DRIFT-003)"));
  assert.match(await text("[id='2032-12-31/tool/search']"), /^breaking text search modified, severity high, cause release Link witness: /);
  await tab.activate("header a", "Methods");
  await arrivesAt("methods.html");
});

test("both histories share a timeline, are never summed, and show every cause", async () => {
  await open("index.html");
  const isOnFirstScreen = () => all(".cards section").every((it) => it.getBoundingClientRect().bottom <= innerHeight);
  assert.ok(await tab.run(isOnFirstScreen));
  assert.match(await text("#how-often"), /0.1% of server-days brought a change: 4 of 4,378\. observed .* over 4 servers/);
  assert.match(await text("#how-often"), /1 of 30 server-days changed reconstructed .* over 1 server\./);
  assert.deepEqual(await tab.texts("#who li"), ["notes 3 of 1,093 0.3% 0.1% to 0.8%", `${ODD_NAME} 1 of 1,095 0.1% <0.1% to 0.5%`]);
  const why = await text("#why");
  for (const cause of ["a new release", "a dependency moved", "a hosted endpoint changed", "unexplained", "no record of the cause"]) {
    assert.ok(why.includes(cause), cause);
  }
  assert.match(why, /1 change, by cause: reconstructed a dependency moved 1 .* config 1, unstable 1, environment 1\./);

  await tab.activate("#who a", "notes");
  await arrivesAt(`${NOTES}index.html`);
  assert.match(await text("#how-often"), /3 of 1,093\. observed/);
  const rows = await tab.texts(".step .summary");
  assert.deepEqual(rows.slice(5, 8), [
    "2030-01-01 observed 1.0.0 first seen, with 7 definitions",
    "2029-12-20 reconstructed 0.23.0 text 1 modified: search cause: dependency",
    "2029-04-26 reconstructed 0.22.0 → 0.23.0 no definition changed",
  ]);
  const borders = await tab.run(() => all(".step").map((step) => getComputedStyle(step).borderLeftStyle));
  assert.deepEqual(borders.slice(5, 7), ["solid", "dashed"]);
});

test("every number in a card, a caption or a table is in a data file", async () => {
  for (const [page, files] of [
    ["index.html", ["overview.json", "analysis.json", "reconstructed/analysis.json"]],
    [`${NOTES}index.html`, ["servers/notes.json"]],
  ]) {
    const stored = new Set(["95%"]);
    for (const file of files) {
      JSON.parse(read(`data/${file}`), (_, value) => {
        if (typeof value === "number") stored.add(value.toLocaleString("en")).add(`${(100 * value).toFixed(1)}%`);
        return value;
      });
    }
    await open(page);
    const shown = await text(".lead, .cards, figcaption, td.number, #releases, #findings + p");
    const numbers = shown.replace(/\d+-\d+-\d+|\d+\.\d+\.\d+|o200k|<0.1%/g, "").match(/\d+(,\d{3})*(\.\d)?%?/g);
    assert.ok(numbers.length > 25);
    assert.deepEqual(numbers.filter((number) => !stored.has(number)), []);
  }
});

test("a feed parser reads the feeds, and the serious one has only the serious", async () => {
  const entries = await parseFeed("feed.xml");
  const serious = await parseFeed("serious.xml");
  assert.deepEqual(
    entries.map((entry) => entry.date.toISOString().slice(0, 10)),
    ["2032-12-31", "2032-12-31", "2032-03-10", "2031-08-23", "2031-02-04", "2030-02-09"],
  );
  assert.deepEqual(serious.map((entry) => entry.guid), [entries[0].guid, entries[1].guid]);
  assert.notEqual(serious[0].meta["atom:id"]["#"], entries[0].meta["atom:id"]["#"]);
  assert.ok(serious[0].categories.includes("suspicious"));
  assert.ok(serious[0].description.includes("&lt;script&gt;ran=1&lt;/script&gt;"));

  const [ofNotes, ...others] = await parseFeed(`${NOTES}serious.xml`);
  assert.deepEqual([ofNotes.title, others], ["notes 1.2.0 → 2.0.0: breaking, text (5 modified, 1 renamed)", []]);
  assert.equal(ofNotes.link, `https://example.invalid/watch/${NOTES}2032.html#2032-12-31`);
  assert.deepEqual(await parseFeed("servers/calm/feed.xml"), []);
});

test("a badge can be embedded", async () => {
  await open(`${NOTES}index.html`);
  const badge = await tab.run(() => [one("#badge img").naturalHeight, one("#badge img").alt]);
  assert.deepEqual(badge, [20, "tool definitions: 3 of 1,093 observed days changed"]);
  const address = `https://example.invalid/watch/${NOTES}`;
  assert.equal(await text("#badge pre"), `[![tool definitions](${address}badge.svg)](${address}index.html)`);
});

test("on a phone the names stay in view, and the order survives Back", async () => {
  await open("index.html", PHONE);
  const namesLeft = await tab.run(() => {
    one(".scroll").scrollLeft = 10_000;
    return [one(".scroll").scrollLeft > 300, Math.abs(one("tbody th").getBoundingClientRect().left - one(".scroll").offsetLeft) < 2];
  });
  assert.deepEqual(namesLeft, [true, true]);
  await tab.activate("th button", "Rate");
  assert.deepEqual(await tab.texts("tbody th"), ["notes", ODD_NAME, "calm", "wide", "off"]);
  await tab.press("Enter");
  const ascending = ["calm", "wide", ODD_NAME, "notes", "off"];
  assert.deepEqual(await tab.texts("tbody th"), ascending);
  await tab.activate("tbody a", "off");
  await arrivesAt("servers/off/index.html");
  assert.match(await text(".notice"), /^Not tried on 2032-12-31: skipped\. Reason: .*disabled/);
  await tab.run(() => history.back());
  await arrivesAt("index.html?sort=rate&order=ascending");
  assert.deepEqual(await tab.texts("tbody th"), ascending);
});

test("a chart's marks lead to their changes", async () => {
  await open(`${NOTES}index.html`);
  await tab.run(() => one("figure .wide a[href$='#2029-12-20-dependency']").focus());
  await tab.press("ArrowRight");
  await tab.press("Enter");
  await arrivesAt(`${NOTES}2030.html#2030-02-09`);

  await open("index.html");
  const unlinked = await tab.run(() => all("figure > svg").filter((it) => !it.querySelector("a")).length);
  assert.equal(unlinked, 0);
  await tab.activate("svg[aria-label='Changes over time'] a");
  await arrivesAt("changes-2030-02.html#2030-02-09");
  assert.match(await text("main li"), /notes 1.0.0 → 1.1.0 text 1 modified: search cause: release/);
  await open("index.html");
  await tab.activate("svg[aria-label='What changed'] a", "renamed");
  await tab.until(() => one("#results")?.dataset.query === "DRIFT-024 observed");
  assert.match(await text(".results li > p"), /^read_note breaking renamed in notes 1.2.0 → 2.0.0, 2032-12-31, observed$/);
});

test("abridged text ends between words, and opens in full", async () => {
  await open(`${NOTES}2031.html#2031-02-04/tool/manual`, PHONE);
  const words = async () => (await text(":target pre")).split(" ");
  const abridged = await words();
  await tab.activate(":target summary", "The whole text");
  const whole = await words();
  assert.equal(whole.length, 2 * 48 + 3);
  assert.ok(abridged.length < whole.length);
  assert.deepEqual(abridged.filter((word) => !whole.includes(word)), ["…", "…"]);
});

test("without JavaScript, all but the search can be read", async () => {
  const options = { scripts: false };
  await open(`${NOTES}compare.html#v0.12.0`, options);
  const shown = await text("main");
  assert.match(shown, /0.12.0 → 2.0.0: 14 changes/);
  assert.match(shown, /From any of 0.0.0 to 1.2.0: `query` is now required/);
  assert.deepEqual(await tab.texts("select, form"), []);
  await open(`${NOTES}2030.html#2030-02-09`, options);
  assert.deepEqual(await tab.texts("ins"), ["green"]);
  await tab.activate("a.term", "breaking");
  await tab.until(() => one(":target").id === "term-impact-breaking");
  assert.match(await text(":target"), /no longer does/);
  await open(`${NOTES}index.html#release-16`, options);
  assert.deepEqual(await tab.texts(".forward"), ["Continue to 2029-03-22 0.15.0 → 0.16.0"]);
  await open("search.html", options);
  assert.match(await text("main"), /needs JavaScript/);
});

test("a server's text is shown and does nothing", async () => {
  const inspect = () => {
    all("details").forEach((details) => (details.open = true));
    return {
      ran: "ran" in window,
      embedded: all("main :is(script, img:not([src='badge.svg']), iframe, em, strong, [onerror])").length,
      overflows: document.documentElement.scrollWidth > innerWidth,
      hasInvisible: /[\u202e\u2067]/.test(document.body.innerText),
    };
  };
  const harmless = { ran: false, embedded: 0, overflows: false, hasInvisible: false };
  for (const page of ["index.html", "changes-2032-12.html", ...["index", "2032", "tools", "compare"].map((it) => `${ODD}${it}.html`)]) {
    await open(page, PHONE);
    assert.deepEqual(await tab.run(inspect), harmless, page);
    const shown = await text("main");
    assert.ok(shown.includes(ODD_NAME) && shown.includes("<iframe>\\u001b"), page);
  }
  assert.ok((await text("main")).includes("<script>ran=1</script><img src=x onerror=ran=1>"));
  assert.ok((await text("main")).includes("safe\\u202etxt.exe\\u0000"));
  const quoted = await tab.run(() => one(".chosen pre").textContent);
  assert.doesNotMatch(quoted.replace(/"(\\.|[^"\\])*"|'[^']*'|\\./g, ""), /[$<>&]/);

  for (const query of ["onerror", "strong", "__proto__", "<script>ran=1</script>"]) {
    assert.ok((await search(query)).length > 0, query);
    assert.deepEqual(await tab.run(inspect), harmless, query);
  }
});

test("every link leads to a file and an anchor, and no id is there twice", () => {
  const pages = readdirSync("site", { recursive: true }).filter((path) => path.endsWith(".html"));
  const idsByPage = new Map();
  const pageAt = (path) => pathToFileURL(`site/${path}`);
  const matches = (path, pattern) => [...readFileSync(pageAt(path), "utf8").matchAll(pattern)].map((it) => it[1]);
  for (const path of pages) {
    const ids = matches(path, / id="([^"]*)"/g);
    assert.equal(new Set(ids).size, ids.length, path);
    idsByPage.set(fileURLToPath(pageAt(path)), ids);
  }
  assert.ok(pages.length > 30);
  for (const path of pages) {
    for (const address of matches(path, / (?:href|src|action)="(?!data:)([^"]*)"/g)) {
      const url = new URL(address, pageAt(path));
      assert.ok(url.href.startsWith(ROOT) && existsSync(url), `${path}: ${address}`);
      assert.ok(!url.hash || idsByPage.get(fileURLToPath(url)).includes(url.hash.slice(1)), `${path}: ${address}`);
    }
  }
});

async function accessibilityProblems() {
  await tab.send("Runtime.evaluate", { expression: AXE });
  return tab.run(async () => {
    const { violations } = await axe.run({ preload: false, resultTypes: ["violations"] });
    return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
  });
}

test("axe-core finds nothing, on a desktop in light mode and on a phone in dark mode", async () => {
  const pages = ["index.html", "methods.html", "changes-2032-12.html", "search.html?q=notes+search"];
  pages.push(...["index.html", "tools.html#tool/search", "compare.html#v1.0.0"].map((it) => NOTES + it), `${ODD}index.html`);
  for (const [options, background] of [
    [{}, "rgb(245, 246, 248)"],
    [PHONE, "rgb(14, 18, 25)"],
  ]) {
    for (const page of pages) {
      await open(page, options);
      await tab.until(() => !one("#results") || one("#results").dataset.query);
      const layout = () => [getComputedStyle(document.body).backgroundColor, document.documentElement.scrollWidth <= innerWidth];
      assert.deepEqual(await tab.run(layout), [background, true], page);
      assert.deepEqual(await accessibilityProblems(), [], page);
    }
  }
});
