// Writes lock files as `npm install --package-lock-only` does, with the libraries that npm and npx
// themselves use, but for many packages in one process, so that each packument is read once.
//
// Its argument is npm's folder. Each line of stdin is {id, folder, words}, where the words are npm's
// command line, and each line of stdout is [id, whether it worked].
"use strict";

const { createRequire, enableCompileCache } = require("node:module");
const { createInterface } = require("node:readline");
const { getHeapStatistics } = require("node:v8");

enableCompileCache();
const npmPath = process.argv[1];
const fromNpm = createRequire(`${npmPath}/package.json`);
const Arborist = fromNpm("@npmcli/arborist");
const Config = fromNpm("@npmcli/config");
const definitions = fromNpm("@npmcli/config/lib/definitions");
const parseSpec = fromNpm("npm-package-arg");
const pacote = fromNpm("pacote");

const MAX_HEAP_BYTES = Math.min(2 ** 30, getHeapStatistics().heap_size_limit / 2);
const MAX_PREFETCHES = 3000;

/** npm's own cache drops large packuments, and lets two requests for one overlap. */
class Packuments {
  /** @type {Map<string, PromiseWithResolvers<unknown>>} */
  #entries = new Map();

  /**
   * pacote follows a miss with `set` or `delete`, so later askers can wait for that.
   * @param {string} key
   */
  has(key) {
    if (this.#entries.has(key)) return true;
    const entry = Promise.withResolvers();
    entry.promise.catch(() => {});
    this.#entries.set(key, entry);
    return false;
  }

  /** @param {string} key */
  get(key) {
    return this.#entries.get(key)?.promise;
  }

  /**
   * @param {string} key
   * @param {unknown} packument
   */
  set(key, packument) {
    this.#entries.get(key)?.resolve(packument);
    if (getHeapStatistics().used_heap_size > MAX_HEAP_BYTES) this.#entries.delete(key);
  }

  /** @param {string} key */
  delete(key) {
    this.#entries.get(key)?.reject(new Error("the packument could not be fetched"));
    this.#entries.delete(key);
  }
}

const packumentCache = new Packuments();
/** @type {Set<string>} */
const prefetched = new Set();

/**
 * Arborist asks for one package's dependencies at a time, and would mostly wait. This only fills the cache.
 * @param {string} wanted
 * @param {object} options
 * @param {{left: number}} budget
 */
async function prefetch(wanted, options, budget) {
  if (prefetched.has(wanted) || budget.left-- <= 0) return;
  prefetched.add(wanted);
  try {
    const spec = parseSpec(wanted);
    if (!spec.registry) return;
    const manifest = await pacote.manifest(spec, { ...options, fullMetadata: true });
    for (const [name, range] of Object.entries({ ...manifest.dependencies, ...manifest.optionalDependencies })) {
      void prefetch(`${name}@${range}`, options, budget);
    }
  } catch {
    // Arborist meets the same fault, if it needs this package at all.
  }
}

/**
 * @param {string} folder
 * @param {string[]} words
 */
async function resolve(folder, words) {
  const argv = ["node", "npm", ...words];
  const config = new Config({ ...definitions, npmPath, argv, cwd: folder, env: { ...process.env } });
  await config.load();
  const options = {
    ...config.flat,
    nodeVersion: process.version,
    npmVersion: fromNpm("./package.json").version,
    path: folder,
    add: config.parsedArgv.remain.slice(1),
    auditLevel: null,
    // They are kept in memory, and writing them to disk too takes a fifth of the time.
    headers: { "cache-control": "no-store" },
    packumentCache,
  };
  if (!options.packageLockOnly || !options.ignoreScripts || options.allowGit !== "none") {
    throw new Error("this npm reads its options in another way");
  }
  const budget = { left: MAX_PREFETCHES };
  for (const wanted of options.add) void prefetch(wanted, options, budget);
  try {
    await new Arborist(options).reify(options);
  } finally {
    budget.left = 0;
  }
}

createInterface({ input: process.stdin })
  .on("line", (line) => {
    const { id, folder, words } = JSON.parse(line);
    /** @param {boolean} worked */
    const answer = (worked) => () => console.log(JSON.stringify([id, worked]));
    resolve(folder, words).then(answer(true), answer(false));
  })
  .on("close", () => process.exit());
