// One tab of headless Chromium. It speaks the DevTools protocol over a pipe, so it opens no port.

import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

const FLAGS = [
  "--headless",
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--remote-debugging-pipe",
  // As root, Chromium does not start with its sandbox.
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];
const KEY_CODES = { Enter: 13, Escape: 27, Tab: 9, ArrowRight: 39, ArrowDown: 40 };
const PATIENCE_MS = 60_000;

export class Tab {
  /** The address of everything that was requested since the last `open`. */
  requests = [];
  /** Every error and every refusal by the Content Security Policy. */
  problems = [];
  #browser;
  #messages = new EventEmitter();
  #lastId = 0;
  #sessionId;

  static async start(program, profile) {
    const tab = new Tab();
    tab.#launch(program, profile);
    const { targetId } = await tab.send("Target.createTarget", { url: "about:blank" });
    tab.#sessionId = (await tab.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    for (const domain of ["Page", "Network", "Log", "Runtime"]) await tab.send(`${domain}.enable`);
    await tab.send("Emulation.setFocusEmulationEnabled", { enabled: true });
    return tab;
  }

  #launch(program, profile) {
    const stdio = ["ignore", "ignore", "ignore", "pipe", "pipe"];
    this.#browser = spawn(program, [...FLAGS, `--user-data-dir=${profile}`], { stdio, timeout: 900_000 });
    process.on("exit", () => this.#browser.kill());
    let unread = "";
    this.#browser.stdio[4].setEncoding("utf8").on("data", (text) => {
      const parts = (unread + text).split("\0");
      unread = parts.pop();
      for (const message of parts.map((part) => JSON.parse(part))) {
        this.#messages.emit(message.method ?? `reply ${message.id}`, message);
      }
    });
    const listen = (event, record) => this.#messages.on(event, ({ params }) => record(params));
    listen("Network.requestWillBeSent", ({ request }) => this.requests.push(request.url));
    listen("Log.entryAdded", ({ entry }) => this.problems.push(entry.text));
    listen("Runtime.exceptionThrown", ({ exceptionDetails }) => this.problems.push(JSON.stringify(exceptionDetails)));
  }

  async close() {
    this.#browser.stdio[3].write(`${JSON.stringify({ id: ++this.#lastId, method: "Browser.close" })}\0`);
    await once(this.#browser, "exit");
  }

  async send(method, params = {}) {
    const id = ++this.#lastId;
    this.#browser.stdio[3].write(`${JSON.stringify({ id, sessionId: this.#sessionId, method, params })}\0`);
    const [{ result, error }] = await once(this.#messages, `reply ${id}`);
    if (error || result.exceptionDetails) throw new Error(`${method}: ${JSON.stringify(error ?? result)}`);
    return result;
  }

  /** Runs a function in the page, where `all` and `one` find elements, and returns its result. */
  async run(work, ...args) {
    const expression = `{
      const all = (selector) => [...document.querySelectorAll(selector)];
      const one = (selector) => document.querySelector(selector);
      (${work})(...${JSON.stringify(args)})
    }`;
    return (await this.send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true })).result.value;
  }

  /** Waits until a loaded page meets a condition. It may be another page than the present one. */
  async until(condition, ...args) {
    const isMet = `(...args) => document.readyState === "complete" && (${condition})(...args)`;
    const deadline = Date.now() + PATIENCE_MS;
    // While one page replaces another, there is nothing to ask.
    while (!(await this.run(isMet, ...args).catch(() => false))) {
      if (Date.now() > deadline) throw new Error(`${await this.run(() => location.href)} never met ${condition}`);
      await sleep(20);
    }
  }

  /** Loads a page afresh, even if only its anchor differs from the present one. */
  async open(url, { width = 1280, scheme = "light", scripts = true } = {}) {
    await this.send("Page.navigate", { url: "about:blank" });
    await this.until(() => location.href === "about:blank");
    await this.send("Emulation.setDeviceMetricsOverride", { width, height: 720, deviceScaleFactor: 1, mobile: false });
    await this.send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: scheme }] });
    await this.send("Emulation.setScriptExecutionDisabled", { value: !scripts });
    this.requests = [];
    await this.send("Page.navigate", { url: String(url) });
    await this.until(() => location.href !== "about:blank");
  }

  async press(key) {
    const event = { key, windowsVirtualKeyCode: KEY_CODES[key] };
    await this.send("Input.dispatchKeyEvent", { type: "keyDown", text: key === "Enter" ? "\r" : undefined, ...event });
    await this.send("Input.dispatchKeyEvent", { type: "keyUp", ...event });
  }

  /** Focuses the first visible element that matches and has this text, and presses Enter. */
  async activate(selector, text = "") {
    await this.run(
      (selector, text) => {
        const matches = [...document.querySelectorAll(selector)].filter((it) => it.textContent.includes(text));
        matches.find((it) => it.checkVisibility()).focus();
      },
      selector,
      text,
    );
    await this.press("Enter");
  }

  /** The text that a reader sees in each visible element that matches, with single spaces. */
  texts(selector) {
    return this.run((selector) => {
      const visible = [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility());
      return visible.map((it) => it.innerText.replace(/\s+/g, " ").trim());
    }, selector);
  }
}
