// Writes lock files as `npm install --package-lock-only` does, with the libraries that npm and npx
// themselves use, but for many packages in one process, so that each packument (a registry's
// list of a package's versions) is fetched once.
//
// Its argument is npm's folder. Each line of stdin is {id, folder, words, advanced}, where the words are
// npm's command line, and the advanced packages are taken as of one day after its `--before`.
// Each line of stdout is [id, the first package's latest release], or [id, null] if it failed.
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
const DAY_MILLISECONDS = 24 * 3600 * 1000;

/** Replaces npm's own cache, which drops large packuments and may fetch one twice at the same time. */
class PackumentCache {
  /** @type {Map<string, PromiseWithResolvers<unknown>>} */
  #entries = new Map();

  /**
   * A miss reserves the key. pacote always follows it with `set` or `delete`, and later callers wait for that.
   * @param {string} key
   */
  has(key) {
    if (this.#entries.has(key)) return true;
    const entry = Promise.withResolvers();
    // Without a handler, a rejection that nobody waits for would end the process.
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

const packumentCache = new PackumentCache();
/** @type {Set<string>} */
const prefetched = new Set();

/**
 * Fills the cache ahead of Arborist, which asks for one package's dependencies at a time and would mostly wait.
 * @param {string} wanted
 * @param {object} options
 * @param {{left: number}} budget
 */
async function prefetch(wanted, options, budget) {
  if (prefetched.has(wanted) || budget.left <= 0) return;
  budget.left -= 1;
  prefetched.add(wanted);
  try {
    const spec = parseSpec(wanted);
    if (!spec.registry) return;
    const manifest = await pacote.manifest(spec, { ...options, fullMetadata: true });
    const dependencies = { ...manifest.dependencies, ...manifest.optionalDependencies };
    for (const [name, range] of Object.entries(dependencies)) {
      void prefetch(`${name}@${range}`, options, budget);
    }
  } catch {
    // If Arborist needs this package, it gets the same error and reports it.
  }
}

/**
 * Costs no request, because resolving has put the packument in the cache. A date cut-off applies.
 * @param {string} wanted
 * @param {object} options
 */
async function latestRelease(wanted, options) {
  const tagged = `${parseSpec(wanted).name}@latest`;
  const manifest = await pacote.manifest(tagged, { ...options, fullMetadata: true }).catch(() => ({}));
  const { version, deprecated, engines } = manifest;
  return { version, deprecated, engines };
}

/**
 * npm has one cut-off for all packages. In this view of the cache, what the named ones published
 * on the day after the cut-off is dated at the cut-off.
 * @param {string[]} names
 * @param {{before: Date}} options
 */
async function cacheWithAdvanced(names, options) {
  const cutOff = new Date(options.before);
  const own = new Map();
  for (const name of names) {
    const { time } = await pacote.packument(name, { ...options, fullMetadata: true, packumentCache: own });
    for (const [version, published] of Object.entries(time)) {
      const delay = Date.parse(published) - cutOff.getTime();
      if (delay > 0 && delay <= DAY_MILLISECONDS) time[version] = cutOff.toISOString();
    }
  }
  return {
    has: (/** @type {string} */ key) => own.has(key) || packumentCache.has(key),
    get: (/** @type {string} */ key) => own.get(key) ?? packumentCache.get(key),
    set: packumentCache.set.bind(packumentCache),
    delete: packumentCache.delete.bind(packumentCache),
  };
}

/**
 * @param {string} folder
 * @param {string[]} words
 * @param {string[]} advanced
 */
async function resolve(folder, words, advanced) {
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
    // Packuments are kept in memory. Writing them to disk as well would take a fifth of the time.
    headers: { "cache-control": "no-store" },
    packumentCache,
  };
  if (!options.packageLockOnly || !options.ignoreScripts || options.allowGit !== "none") {
    throw new Error("this npm reads its options in another way");
  }
  if (advanced.length > 0) options.packumentCache = await cacheWithAdvanced(advanced, options);
  const budget = { left: MAX_PREFETCHES };
  for (const wanted of options.add) void prefetch(wanted, options, budget);
  try {
    await new Arborist(options).reify(options);
  } finally {
    // Stops the prefetches that are still going.
    budget.left = 0;
  }
  return latestRelease(options.add[0], options);
}

/** @param {string} line */
async function handleRequest(line) {
  const { id, folder, words, advanced } = JSON.parse(line);
  try {
    console.log(JSON.stringify([id, await resolve(folder, words, advanced)]));
  } catch {
    console.log(JSON.stringify([id, null]));
  }
}

createInterface({ input: process.stdin })
  .on("line", (line) => void handleRequest(line))
  .on("close", () => process.exit());
