// Terms, figures, charts and downloads.
/* global all, one */

import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { test } from "node:test";

import { arrivesAt, NOTES, ODD_NAME, open, PHONE, read, require, tab, text } from "./visit.mjs";

const FeedParser = require("feedparser");

async function parseFeed(path) {
  const parser = Readable.from([read(path)]).pipe(new FeedParser({ strict: true }));
  const entries = [];
  for await (const entry of parser) entries.push(entry);
  return entries;
}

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
  assert.match(
    await text("[id='2032-12-31/tool/search']"),
    /^breaking text search modified, severity high, cause release Link witness: /,
  );
  await tab.activate("header a", "Methods");
  await arrivesAt("methods.html");
});

test("both histories share a timeline, are never summed, and show every cause", async () => {
  await open("index.html");
  const isOnFirstScreen = () => all(".cards section").every((it) => it.getBoundingClientRect().bottom <= innerHeight);
  assert.ok(await tab.run(isOnFirstScreen));
  assert.match(
    await text("#how-often"),
    /0.1% of server-days brought a change: 4 of 4,378\. observed .* over 4 servers/,
  );
  assert.match(await text("#how-often"), /1 of 30 server-days changed reconstructed .* over 1 server\./);
  assert.deepEqual(await tab.texts("#who li"), [
    "notes 3 of 1,093 0.3% 0.1% to 0.8%",
    `${ODD_NAME} 1 of 1,095 0.1% <0.1% to 0.5%`,
  ]);
  const why = await text("#why");
  for (const cause of [
    "a new release",
    "a dependency moved",
    "a hosted endpoint changed",
    "unexplained",
    "no record of the cause",
  ]) {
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
    assert.deepEqual(
      numbers.filter((number) => !stored.has(number)),
      [],
    );
  }
});

test("a feed parser reads the feeds, and the serious one has only the serious", async () => {
  const entries = await parseFeed("feed.xml");
  const serious = await parseFeed("serious.xml");
  assert.deepEqual(
    entries.map((entry) => entry.date.toISOString().slice(0, 10)),
    ["2032-12-31", "2032-12-31", "2032-03-10", "2031-08-23", "2031-02-04", "2030-02-09"],
  );
  assert.deepEqual(
    serious.map((entry) => entry.guid),
    [entries[0].guid, entries[1].guid],
  );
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
    return [
      one(".scroll").scrollLeft > 300,
      Math.abs(one("tbody th").getBoundingClientRect().left - one(".scroll").offsetLeft) < 2,
    ];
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
  // The page must reply before it is left.
  await tab.run(() => setTimeout(() => history.back(), 100));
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
  assert.match(
    await text(".results li > p"),
    /^read_note breaking renamed in notes 1.2.0 → 2.0.0, 2032-12-31, observed$/,
  );
});
