// Usage: v1.mjs VERSION TRANSPORT
import { randomUUID } from "node:crypto";
import { identity, listTools, listen, options, surface } from "./common.mjs";

const [version, transport] = process.argv.slice(2);
const sdk = (module) => import(`sdk-${version}/${module}.js`);
const { Server } = await sdk("server/index");
const types = await sdk("types");
const sessions = new Map();

async function serve(link) {
  const server = new Server(identity, options);
  server.setRequestHandler(types.ListToolsRequestSchema, listTools);
  server.setRequestHandler(types.ListPromptsRequestSchema, () => ({ prompts: surface.prompts }));
  server.setRequestHandler(types.ListResourceTemplatesRequestSchema, () => ({
    resourceTemplates: surface.resourceTemplates,
  }));
  await server.connect(link);
  return link;
}

if (transport === "stdio") {
  const { StdioServerTransport } = await sdk("server/stdio");
  await serve(new StdioServerTransport());
} else if (transport === "sse") {
  const { SSEServerTransport } = await sdk("server/sse");
  listen(async (request, response) => {
    const session = sessions.get(new URL(request.url, "http://127.0.0.1").searchParams.get("sessionId"));
    if (request.method === "GET") {
      const link = new SSEServerTransport("/messages", response);
      sessions.set(link.sessionId, link);
      await serve(link);
    } else if (session) {
      await session.handlePostMessage(request, response);
    } else {
      response.writeHead(404).end();
    }
  });
} else {
  const { StreamableHTTPServerTransport } = await sdk("server/streamableHttp");
  const stateless = transport === "json";
  listen(async (request, response) => {
    const link =
      sessions.get(request.headers["mcp-session-id"]) ??
      (await serve(
        new StreamableHTTPServerTransport({
          sessionIdGenerator: stateless ? undefined : randomUUID,
          enableJsonResponse: stateless,
          onsessioninitialized: (id) => sessions.set(id, link),
        }),
      ));
    await link.handleRequest(request, response);
  });
}
