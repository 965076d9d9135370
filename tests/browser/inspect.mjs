// Opens pages in headless Chromium, uses them by keyboard, and prints what it found as JSON.
//
//   node inspect.mjs CHROMIUM PROFILE FILE...
//
// It speaks the DevTools protocol over a pipe, so it needs no package and opens no port.

import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { pathToFileURL } from "node:url";

const [program, profile, ...files] = process.argv.slice(2);
const flags = [
  "--headless",
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--remote-debugging-pipe",
  `--user-data-dir=${profile}`,
  // As root, Chromium does not start with its sandbox.
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];
const browser = spawn(program, flags, { stdio: ["ignore", "ignore", "inherit", "pipe", "pipe"], timeout: 120_000 });
const failEarly = () => {
  throw new Error("Chromium ended early");
};
browser.on("exit", failEarly);
process.on("exit", () => browser.kill());

const messages = new EventEmitter();
let unread = "";
browser.stdio[4].setEncoding("utf8").on("data", (text) => {
  const parts = (unread + text).split("\0");
  unread = parts.pop();
  for (const message of parts.map((part) => JSON.parse(part))) {
    messages.emit(message.method ?? `reply ${message.id}`, message);
  }
});

let lastId = 0;
let sessionId;
async function send(method, params = {}) {
  const id = ++lastId;
  browser.stdio[3].write(`${JSON.stringify({ id, sessionId, method, params })}\0`);
  const [{ result, error }] = await once(messages, `reply ${id}`);
  if (error || result.exceptionDetails) throw new Error(`${method}: ${JSON.stringify(error ?? result)}`);
  return result;
}

async function inPage(work, ...args) {
  const expression = `(${work})(...${JSON.stringify(args)})`;
  return (await send("Runtime.evaluate", { expression, returnByValue: true })).result.value;
}

async function pressEnter() {
  const key = { key: "Enter", windowsVirtualKeyCode: 13 };
  await send("Input.dispatchKeyEvent", { type: "keyDown", text: "\r", ...key });
  await send("Input.dispatchKeyEvent", { type: "keyUp", ...key });
}

async function look(width, scheme) {
  await send("Emulation.setDeviceMetricsOverride", { width, height: 720, deviceScaleFactor: 1, mobile: false });
  await send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: scheme }] });
  return inPage(() => ({
    overflows: document.documentElement.scrollWidth > innerWidth,
    background: getComputedStyle(document.body).backgroundColor,
    firstScreen: [...document.querySelectorAll("section[id]")]
      .filter((section) => section.getBoundingClientRect().bottom <= innerHeight)
      .map((section) => section.id),
  }));
}

/** The rows' names after Enter on a column's header, and after Enter again. */
async function sortTwice(title) {
  await inPage((title) => [...document.querySelectorAll("th button")].find((b) => b.textContent === title).focus(), title);
  const orders = [];
  while (orders.length < 2) {
    await pressEnter();
    orders.push(await inPage(() => [...document.querySelectorAll("tbody th")].map((cell) => cell.textContent)));
  }
  return orders;
}

async function inspect(file) {
  const [path, anchor = ""] = file.split("#");
  const url = pathToFileURL(path).href;
  const [requests, problems] = [[], []];
  const watch = (event, record) => messages.removeAllListeners(event).on(event, ({ params }) => record(params));
  watch("Network.requestWillBeSent", ({ request }) => request.url === url || requests.push(request.url));
  watch("Log.entryAdded", ({ entry }) => problems.push(entry.text));
  watch("Runtime.exceptionThrown", ({ exceptionDetails }) => problems.push(exceptionDetails.text));
  await Promise.all([once(messages, "Page.loadEventFired"), send("Page.navigate", { url: `${url}#${anchor}` })]);

  const found = await inPage(() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const open = all("details[open]").map((step) => step.id);
    all("details").forEach((step) => (step.open = true));
    return {
      open,
      text: document.body.innerText,
      added: all("ins").map((words) => words.textContent),
      scripts: all("script").length,
      embedded: all("img, iframe, object, embed, form, em, strong, [onerror], [onload]").length,
      ran: "ran" in window,
      links: all("a").map((link) => link.href),
    };
  });
  const [desktop, phone] = [await look(1280, "light"), await look(360, "dark")];
  const byRate = (await inPage(() => document.querySelector(".sortable") !== null)) ? await sortTwice("Rate") : null;
  return { ...found, desktop, phone, byRate, requests, problems };
}

const { targetId } = await send("Target.createTarget", { url: "about:blank" });
({ sessionId } = await send("Target.attachToTarget", { targetId, flatten: true }));
for (const domain of ["Page", "Network", "Log", "Runtime"]) await send(`${domain}.enable`);

const pages = [];
for (const file of files) pages.push(await inspect(file));
console.log(JSON.stringify(pages));

browser.off("exit", failEarly);
browser.stdio[3].write(`${JSON.stringify({ id: ++lastId, method: "Browser.close" })}\0`);
await once(browser, "exit");
