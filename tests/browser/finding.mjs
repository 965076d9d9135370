// Finding a tool, linking to a change and comparing versions.
/* global all, one */

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

import { arrivesAt, NOTES, open, openSteps, read, search, tab, text } from "./visit.mjs";

test("a row names its impacts and its tools, and a tool has its definition and history", async () => {
  await open(`${NOTES}index.html`);
  const [newest] = await tab.texts(".step summary.summary");
  assert.match(newest, /^2032-12-31 observed 1.2.0 → 2.0.0 breaking text 5 modified: search, .*; 1 renamed: read_note/);
  await tab.activate(".names a", "search");
  await arrivesAt(`${NOTES}tools.html#tool/search`);
  assert.deepEqual(await openSteps(), ["tool/search"]);
  const shown = await text(".step > details[open]");
  assert.match(
    shown,
    /5 observed changes, 1 reconstructed change search\(query: string\) description Finds indigo notes\./,
  );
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
  assert.deepEqual(
    tab.requests.filter((url) => url.includes("/search/")),
    [],
  );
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
  assert.deepEqual(await search("upgraded parser"), [
    "search text modified in notes 0.23.0, 2029-12-20, reconstructed",
  ]);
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
  const [verdict, notes, ...review] = lines.map((it) =>
    [...it.childNodes].map((node) => marked(node) ?? node.textContent).join(""),
  );
  return [verdict, ...review, notes, `${one(".chosen h2").textContent.split(": ")[1]}.`].join(" ");
}

test("a version's comparison is the review that diff prints", async () => {
  const spaced = (text) => text.replace(/\s+/g, " ").trim();
  const reviews = Object.entries(JSON.parse(readFileSync("reviews.json", "utf8")));
  assert.equal(reviews.length, 4);
  for (const [version, printed] of reviews) {
    await open(`${NOTES}compare.html#v${version}`);
    // `diff` also speaks of its exit status and of the servers' start-up, and this page does not.
    const aboutDefinitions = printed
      .replace(/^Passed, although .*$/m, "")
      .replace(/The first side's start-up was not observed: none is stored for it\./, "");
    assert.equal(spaced(await tab.run(reviewAsPrinted)), spaced(aboutDefinitions));
  }
  assert.match(await text("#review"), /witness: search\({}\) was accepted, and is now refused/);

  await tab.run(() => one("#from").focus());
  await tab.press("ArrowDown");
  await arrivesAt(`${NOTES}compare.html#v1.1.0`);
  assert.match(await text(".comparison"), /^1.1.0 → 2.0.0: .* driftlog diff notes@1.1.0 notes@2.0.0$/);
  await open("servers/calm/compare.html#v1.3.0");
  assert.match(await text("main"), /1.3.0 → 1.36.0: 0 changes .* the same definitions/);
});
