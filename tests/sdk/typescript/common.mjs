import { readFileSync } from "node:fs";
import { createServer } from "node:http";

export const surface = JSON.parse(readFileSync(new URL("../surface.json", import.meta.url), "utf8"));
export const identity = { name: "sdk", version: "1.0.0" };
export const options = { capabilities: { tools: {}, prompts: {}, resources: {} }, instructions: surface.instructions };

/** One tool a page. */
export function listTools(request) {
  const page = Number(request.params?.cursor ?? 0);
  const nextCursor = page + 1 < surface.tools.length ? String(page + 1) : undefined;
  return { tools: [surface.tools[page]], nextCursor };
}

export function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1", () => console.log(server.address().port));
}
