// Searches the index in `search/`, and loads only the files of it that a query needs.
/* global editAddress */

/**
 * @typedef {object} Manifest
 * @property {string} edition
 * @property {number} entriesPerFile
 * @property {number} firstDefinition
 * @property {number} firstChange
 * @property {string[]} firstWords
 */
/** @typedef {{ title: string, about: string, url: string, impacts?: string[], excerpts: string[][] }} Entry */

const RESULTS_AT_ONCE = 20;
const PAUSE_IN_TYPING_MS = 150;

// These three must agree with `search/words.rs`.
const NAME_MARK = "=";
const MAX_WORD_CHARACTERS = 40;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu;

/** @param {string} word */
function shortened(word) {
  return [...word].slice(0, MAX_WORD_CHARACTERS).join("");
}

/** @param {string} text */
function wordsOf(text) {
  const spaced = text.toLowerCase().replace(UNSPACED, " $& ");
  return (spaced.match(/[\p{Alphabetic}\p{N}]+/gu) ?? []).map(shortened);
}

class SearchIndex {
  /** @param {Manifest} manifest */
  constructor(manifest) {
    this.manifest = manifest;
    /** @type {Map<string, Promise<any>>} */
    this.files = new Map();
  }

  /** @param {string} name */
  load(name) {
    const content =
      this.files.get(name) ??
      new Promise((resolve, reject) => {
        const script = document.createElement("script");
        script.src = `search/${name}.js?${this.manifest.edition}`;
        script.addEventListener("content", (event) => resolve(/** @type {CustomEvent} */ (event).detail));
        script.addEventListener("error", () => {
          this.files.delete(name);
          reject(new Error(`search/${name}.js could not be loaded`));
        });
        document.head.append(script);
      });
    this.files.set(name, content);
    return content;
  }

  /**
   * The numbers of the entries that have this word or, unless `isWhole`, a word that starts with it.
   * @param {string} word
   * @param {boolean} isWhole
   */
  async entriesWith(word, isWhole) {
    const last = isWhole ? word : `${word}\uffff`;
    const { firstWords } = this.manifest;
    const files = [...firstWords.keys()].filter((n) => firstWords[n] <= last && (firstWords[n + 1] ?? word) >= word);
    /** @type {[string, number[]][][]} */
    const contents = await Promise.all(files.map((number) => this.load(`words-${number}`)));
    /** @type {Set<number>} */
    const numbers = new Set();
    for (const [found, distances] of contents.flat()) {
      if (found < word || found > last) continue;
      let number = 0;
      for (const distance of distances) {
        number += distance;
        numbers.add(number);
      }
    }
    return numbers;
  }

  /**
   * The numbers of the entries that have all the words. Those that have them in their name come first.
   * @param {string[]} words
   */
  async find(words) {
    // One letter starts too many words, and 0.0.8 is not the start of 0.0.82.
    const isWhole = (/** @type {string} */ word) => word.length === 1 || /^\d+$/.test(word);
    const [anywhere, inName, wholeName] = await Promise.all([
      Promise.all(words.map((word) => this.entriesWith(word, isWhole(word)))),
      Promise.all(words.map((word) => this.entriesWith(NAME_MARK + word, isWhole(word)))),
      this.entriesWith(NAME_MARK + NAME_MARK + shortened(words.join("")), true),
    ]);
    const found = [...anywhere[0]].filter((number) => anywhere.every((numbers) => numbers.has(number)));
    const score = (/** @type {number} */ number) => [...inName, wholeName].filter((it) => it.has(number)).length;
    const scored = found.map((number) => ({ number, score: score(number) }));
    return scored.sort((a, b) => b.score - a.score || a.number - b.number).map(({ number }) => number);
  }

  /**
   * @param {number} number
   * @returns {Promise<Entry>}
   */
  async entry(number) {
    const { entriesPerFile } = this.manifest;
    const entries = await this.load(`entries-${Math.floor(number / entriesPerFile)}`);
    return entries[number % entriesPerFile];
  }
}

/**
 * A string among the children stays text, so nothing that a server wrote can become markup.
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const created = document.createElement(tag);
  created.className = className;
  created.append(...children);
  return created;
}

/**
 * @param {Entry} entry
 * @param {string[]} words
 */
function resultItem(entry, words) {
  const link = element("a", "", element("code", "name", entry.title || "(no name)"));
  link.setAttribute("href", entry.url);
  const badges = (entry.impacts ?? []).flatMap((impact) => [element("span", `badge ${impact}`, impact), " "]);
  const item = element("li", "", element("p", "", link, " ", ...badges, element("span", "soft", entry.about)));

  const fit = (/** @type {string[]} */ spans) => words.filter((it) => spans.join().toLowerCase().includes(it)).length;
  const [best] = [...entry.excerpts].sort((a, b) => fit(b) - fit(a));
  const tagOf = (/** @type {string} */ span) => ({ "-": "del", "+": "ins" })[span[0]] ?? "span";
  if (best) item.append(element("pre", "", ...best.map((span) => element(tagOf(span), "", span.slice(1)))));
  return item;
}

/**
 * @param {SearchIndex} index
 * @param {{ title: string, numbers: number[] }} group
 * @param {string[]} words
 */
async function resultSection(index, { title, numbers }, words) {
  const list = element("ul", "card results");
  const more = element("button", "", `More ${title.toLowerCase()}`);
  let requested = 0;
  async function showMore() {
    const next = numbers.slice(requested, requested + RESULTS_AT_ONCE);
    requested += next.length;
    const entries = await Promise.all(next.map((number) => index.entry(number)));
    const items = entries.map((entry) => resultItem(entry, words));
    list.append(...items);
    items[0]?.querySelector("a")?.focus();
    more.hidden = requested === numbers.length;
  }
  more.addEventListener("click", showMore);
  // The section is not in the page yet, so this first call takes no focus from the query.
  await showMore();
  return element("section", "", element("h2", "", `${title} (${numbers.length.toLocaleString("en")})`), list, more);
}

/**
 * @param {SearchIndex} index
 * @param {string[]} words
 */
async function resultsFor(index, words) {
  if (words.length === 0) return { message: "Type a server, a tool or some text into the box above.", sections: [] };
  const found = await index.find(words);
  const { firstDefinition, firstChange } = index.manifest;
  const groups = [
    { title: "Servers", numbers: found.filter((number) => number < firstDefinition) },
    { title: "Tools and other definitions", numbers: found.filter((it) => it >= firstDefinition && it < firstChange) },
    { title: "Changes", numbers: found.filter((number) => number >= firstChange) },
  ].filter(({ numbers }) => numbers.length > 0);
  return {
    message: found.length > 0 ? `${found.length.toLocaleString("en")} found.` : "Nothing has all of these words.",
    sections: await Promise.all(groups.map((group) => resultSection(index, group, words))),
  };
}

/**
 * @param {HTMLInputElement} input
 * @param {HTMLElement} status
 * @param {HTMLElement} results
 */
function startSearch(input, status, results) {
  const index = new SearchIndex(JSON.parse(results.dataset.manifest ?? ""));
  async function search() {
    const query = input.value;
    editAddress(({ searchParams }) => (query ? searchParams.set("q", query) : searchParams.delete("q")));
    const { message, sections } = await resultsFor(index, wordsOf(query)).catch((error) => ({
      message: `The search failed: ${error.message}. Reload the page to try again.`,
      sections: [],
    }));
    // A slow answer must not replace that of a later query.
    if (query !== input.value) return;
    status.textContent = message;
    results.replaceChildren(...sections);
    results.dataset.query = query;
  }
  let pause = 0;
  input.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(search, PAUSE_IN_TYPING_MS);
  });
  input.value = new URLSearchParams(location.search).get("q") ?? "";
  input.focus({ preventScroll: true });
  search();
}

const [queryInput, searchStatus, searchResults] = ["query", "found", "results"].map((id) =>
  document.getElementById(id),
);
if (queryInput instanceof HTMLInputElement && searchStatus && searchResults) {
  startSearch(queryInput, searchStatus, searchResults);
}
