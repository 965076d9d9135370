// What holds on every page: for a phone, without JavaScript, with hostile text, and for a screen reader.
/* global all, one, axe */

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { NOTES, ODD, ODD_NAME, open, PHONE, require, ROOT, search, tab, text } from "./visit.mjs";

const AXE = readFileSync(require.resolve("axe-core/axe.min.js"), "utf8");

test("abridged text ends between words, and opens in full", async () => {
  await open(`${NOTES}2031.html#2031-02-04/tool/manual`, PHONE);
  const words = async () => (await text(":target pre")).split(" ");
  const abridged = await words();
  await tab.activate(":target summary", "The whole text");
  const whole = await words();
  assert.equal(whole.length, 2 * 48 + 3);
  assert.ok(abridged.length < whole.length);
  assert.deepEqual(
    abridged.filter((word) => !whole.includes(word)),
    ["…", "…"],
  );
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
  for (const page of [
    "index.html",
    "changes-2032-12.html",
    ...["index", "2032", "tools", "compare"].map((it) => `${ODD}${it}.html`),
  ]) {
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
  pages.push(
    ...["index.html", "tools.html#tool/search", "compare.html#v1.0.0"].map((it) => NOTES + it),
    `${ODD}index.html`,
  );
  for (const [options, background] of [
    [{}, "rgb(245, 246, 248)"],
    [PHONE, "rgb(14, 18, 25)"],
  ]) {
    for (const page of pages) {
      await open(page, options);
      await tab.until(() => !one("#results") || one("#results").dataset.query);
      const layout = () => [
        getComputedStyle(document.body).backgroundColor,
        document.documentElement.scrollWidth <= innerWidth,
      ];
      assert.deepEqual(await tab.run(layout), [background, true], page);
      assert.deepEqual(await accessibilityProblems(), [], page);
    }
  }
});
