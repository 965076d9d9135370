// What the cases share: one tab, and the site's addresses. No case may cause an error or an outside request.
/* global all, one */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { after, afterEach } from "node:test";
import { pathToFileURL } from "node:url";

import { Tab } from "./chromium.mjs";

// Unlike `import`, this looks in NODE_PATH.
export const require = createRequire(import.meta.url);

export const ROOT = pathToFileURL("site/").href;
export const ODD_NAME = 'a/<b>&%41"';
export const ODD = "servers/a%252F%253Cb%253E%2526%252541%2522/";
export const NOTES = "servers/notes/";
export const PHONE = { width: 360, scheme: "dark" };

export const tab = await Tab.start(process.env.CHROMIUM, process.env.PROFILE);
after(() => tab.close());
afterEach(() => {
  assert.deepEqual(tab.problems.splice(0), []);
  const isOutside = (url) => !url.startsWith(ROOT) && !url.startsWith("data:");
  assert.deepEqual(tab.requests.filter(isOutside), []);
});

export const read = (path) => readFileSync(new URL(path, ROOT), "utf8");
export const open = (path, options) => tab.open(ROOT + path, options);
export const text = async (selector) => (await tab.texts(selector)).join(" ");
export const openSteps = () => tab.run(() => all(".step > details[open]").map((step) => step.id));
export const arrivesAt = (path) => tab.until((url) => location.href === url, ROOT + path);

export async function search(query) {
  await open(`search.html?q=${encodeURIComponent(query)}`);
  await tab.until((query) => one("#results").dataset.query === query, query);
  return tab.texts(".results li > p");
}
