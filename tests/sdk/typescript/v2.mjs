// Usage: v2.mjs TRANSPORT
import { toNodeHandler } from "@modelcontextprotocol/node";
import { Server, createMcpHandler } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { identity, listTools, listen, options, surface } from "./common.mjs";

function build() {
  const server = new Server(identity, options);
  server.setRequestHandler("tools/list", listTools);
  server.setRequestHandler("prompts/list", () => ({ prompts: surface.prompts }));
  server.setRequestHandler("resources/templates/list", () => ({ resourceTemplates: surface.resourceTemplates }));
  return server;
}

const transport = process.argv[2];
if (transport === "stdio") {
  serveStdio(build);
} else {
  listen(toNodeHandler(createMcpHandler(build, { responseMode: transport === "json" ? "json" : "sse" })));
}
