// An MCP server that speaks unasked, compresses, and breaks its streams.
//
// streaming.mjs STATE          speaks stdio
// streaming.mjs STATE http     prints its loopback port; Streamable HTTP at /mcp, HTTP+SSE at /sse
//
// STATE is a JSON file, read anew for each request. Every key is optional.
//
//   modern        it answers server/discover, and then describes its items differently
//   discover      the HTTP status of server/discover; `failures` limits that to so many requests
//   changes       when its list of `key` grows from two items to three: see `schedule`
//   undeclared    it does not declare listChanged
//   noisy         it prints a line for each request
//   via           "reply": notifications go on the stream of the latest reply, which stays open
//   events        replies are event streams
//   encoding      how replies are compressed; `label` replaces the Content-Encoding
//   padding       how many spaces go before each list
//   cut           "primed" or "mid-event": where each list's stream ends, to be resumed after `retry`
//   lateEndpoint  how many milliseconds HTTP+SSE takes to send its endpoint event
//   lateHeaders   the GET stream sends no headers before its first event
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import zlib from "node:zlib";

const MODERN = "2026-07-28";
const LISTS = {
  "tools/list": { key: "tools", capability: "tools" },
  "prompts/list": { key: "prompts", capability: "prompts" },
  "resources/templates/list": { key: "resourceTemplates", capability: "resources" },
};
const COMPRESSORS = {
  gzip: zlib.createGzip,
  deflate: zlib.createDeflate,
  raw: zlib.createDeflateRaw,
  br: () => zlib.createBrotliCompress({ params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 2 } }),
  zstd: zlib.createZstdCompress,
};
const load = () => JSON.parse(readFileSync(process.argv[2], "utf8"));
const event = (message) => `data: ${JSON.stringify(message)}\n\n`;

let session = {};
let failedDiscovers = 0;
let listening;
let unsentReply;

/** Changes the list around its first reply, or for ever. Returns an error to reply with, if any. */
function schedule(changes, cursor, announce) {
  const current = session;
  const grow = () => {
    current.size += 1;
    announce();
  };
  if (changes === "forever") setImmediate(announce);
  if (changes === "growing") setImmediate(grow);
  if (current.isScheduled || (changes === "paging" && !cursor)) return undefined;
  current.isScheduled = true;
  if (changes === "before") grow();
  if (changes === "after" || changes === "refusing" || changes === "paging") setImmediate(grow);
  if (changes === "late") setTimeout(grow, 150);
  if (changes === "ticking") setInterval(announce, 20).unref();
  if (changes === "burst") {
    for (let tick = 0; tick < 30; tick += 1) setTimeout(announce, tick * 10);
    setTimeout(grow, 300);
  }
  return changes === "refusing" || changes === "paging" ? { code: -32602, message: "try again" } : undefined;
}

/** Two pages, of which the first has one item. */
function list(state, { key, capability }, params, notify) {
  const isChanging = key === (state.key ?? "tools");
  const description = params._meta ? "modern" : "legacy";
  const items = Array.from({ length: isChanging ? session.size : 0 }, (_, n) => ({
    name: `i${n}`,
    uriTemplate: `x://${n}`,
    description,
  }));
  if (!isChanging) return { result: { [key]: items } };
  const announce = () => {
    const isWanted = !params._meta || session.subscription?.[`${capability}ListChanged`];
    if (isWanted) notify({ jsonrpc: "2.0", method: `notifications/${capability}/list_changed` });
  };
  if (!params.cursor) session.snapshot = items;
  const error = schedule(state.changes, params.cursor, announce);
  if (error) return { error };
  if (params.cursor) return { result: { [key]: session.snapshot.slice(1) } };
  return { result: { [key]: items.slice(0, 1), nextCursor: "next" } };
}

function answer(state, { id, method, params = {} }, notify) {
  if (method === "subscriptions/listen") session.subscription = params.notifications;
  if (id === undefined || method === "subscriptions/listen") return undefined;
  const offered = state.undeclared ? {} : { listChanged: true };
  const capabilities = { tools: offered, prompts: offered, resources: offered };
  let outcome = { error: { code: -32601, message: "no such method" } };
  if (method === "initialize" || (method === "server/discover" && state.modern)) {
    session = { size: 2 };
    outcome = { result: { capabilities, protocolVersion: "2025-11-25", supportedVersions: [MODERN] } };
  } else if (LISTS[method]) {
    outcome = list(state, LISTS[method], params, notify);
  }
  return { jsonrpc: "2.0", id, ...outcome };
}

/** Starts a response, and returns functions that write to it without holding anything back. */
function open(state, response, type) {
  const headers = { "content-type": type };
  if (state.label ?? state.encoding) headers["content-encoding"] = state.label ?? state.encoding;
  response.writeHead(200, headers);
  const compressor = COMPRESSORS[state.encoding]?.();
  compressor?.pipe(response);
  const sink = compressor ?? response;
  const write = (text) => {
    sink.write(text);
    compressor?.flush();
  };
  return { write, end: (text) => sink.end(text) };
}

function serveGet(state, request, response) {
  if (request.headers["last-event-id"]) {
    const isRight = request.headers["last-event-id"] === "e1" && Date.now() >= unsentReply.notBefore;
    if (isRight) open(state, response, "text/event-stream").write(`id: e2\n${event(unsentReply.reply)}`);
    else response.writeHead(400).end();
    return;
  }
  const stream = open(state, response, "text/event-stream");
  listening = stream;
  if (request.url === "/sse") {
    setTimeout(() => stream.write("event: endpoint\ndata: /messages\n\n"), state.lateEndpoint ?? 0);
  } else if (!state.lateHeaders) {
    stream.write(": open\n\n");
  }
}

function servePost(state, request, response, message) {
  if (message.method === "server/discover" && state.discover && failedDiscovers < (state.failures ?? Infinity)) {
    failedDiscovers += 1;
    response.writeHead(state.discover).end();
    return;
  }
  if (request.url === "/messages") {
    const stream = listening;
    const reply = answer(state, message, (notification) => stream.write(event(notification)));
    if (reply) stream.write(event(reply));
    response.writeHead(202).end();
    return;
  }
  if (message.id === undefined) {
    response.writeHead(202).end();
    return;
  }
  const isSubscription = message.method === "subscriptions/listen";
  const isStream = state.events || state.via === "reply" || state.cut || isSubscription;
  const stream = open(state, response, isStream ? "text/event-stream" : "application/json");
  const target = state.via === "reply" ? stream : listening;
  const reply = answer(state, message, (notification) => target?.write(event(notification)));
  const padding = " ".repeat(LISTS[message.method] ? (state.padding ?? 0) : 0);
  if (isSubscription) {
    listening = stream;
    stream.write(": open\n\n");
  } else if (state.cut && message.method === "tools/list") {
    unsentReply = { reply, notBefore: Date.now() + state.retry };
    const tail = state.cut === "mid-event" ? `id: e2\n${event(reply).slice(0, 30)}` : "";
    stream.end(`id: e1\nretry: ${state.retry}\ndata:\n\n${tail}`);
  } else if (isStream) {
    stream.write(`data: ${padding}${JSON.stringify(reply)}\n\n`);
  } else {
    stream.end(padding + JSON.stringify(reply));
  }
}

async function serveHttp(request, response) {
  const body = Buffer.concat(await request.toArray()).toString();
  if (request.method === "GET") serveGet(load(), request, response);
  else if (request.url === "/sse") response.writeHead(405).end();
  else servePost(load(), request, response, JSON.parse(body));
}

if (process.argv[3] === "http") {
  const server = createServer(serveHttp).listen(0, "127.0.0.1", () => console.log(server.address().port));
} else {
  const print = (message) => console.log(JSON.stringify(message));
  for await (const line of createInterface({ input: process.stdin })) {
    if (load().noisy) console.log("a request came");
    const reply = answer(load(), JSON.parse(line), print);
    if (reply) print(reply);
  }
  process.exit();
}
