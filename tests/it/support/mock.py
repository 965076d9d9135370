"""An MCP server whose definitions and faults come from a JSON file.

mock.py STATE         speaks stdio
mock.py STATE LOG     speaks HTTP on loopback, prints its port, and appends each request to LOG

Every key of the state is optional.

  what it serves   tools, prompts, resourceTemplates, instructions, version
  revisions        the protocol revisions that it speaks
  page_size        how many items a page holds
  cursors          "same" or "endless", for paging that never ends
  fail_on_page     the page, from 0, that is answered with an error
  refuse           {method: error code}
  on               {method or "start": Python to run first}
  routes           HTTP: {path: {status, headers?, requests?}}, which answers instead of the server;
                   `requests` limits that to the requests with these numbers, from 0
  session          HTTP: gives a session id, and requires it
  events           HTTP: replies as an event stream
  notified         HTTP: the status with which a notification is accepted

In the state's text, {{hex}} and "{{number}}" become random values, {{cwd}} the working directory,
and {{env:NAME}} that variable's value.
"""

import json
import os
import queue
import secrets
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
MODERN = "2026-07-28"
LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/templates/list": "resourceTemplates",
}


def load() -> Json:
    text = Path(sys.argv[1]).read_text(encoding="utf-8")
    text = text.replace('"{{number}}"', str(secrets.randbelow(10**9)))
    text = text.replace("{{hex}}", secrets.token_hex(8)).replace("{{cwd}}", os.getcwd())
    for name, value in os.environ.items():
        text = text.replace("{{env:" + name + "}}", value)
    state: Json = json.loads(text)
    return state


def error(code: int, data: Any = None) -> Json:
    return {"error": {"code": code, "message": "refused", "data": data}}


def page(state: Json, key: str, cursor: str | None) -> Json:
    items = state.get(key, [])
    if state.get("cursors") == "same":
        return {"result": {key: items, "nextCursor": ""}}
    if state.get("cursors") == "endless":
        return {"result": {key: items, "nextCursor": secrets.token_hex(4)}}
    # The cursor of page two is the empty string, which is a valid cursor.
    number = 0 if cursor is None else len(cursor) + 1
    if number == state.get("fail_on_page"):
        return error(-32000)
    size = state.get("page_size", len(items) or 1)
    result = {key: items[number * size : (number + 1) * size]}
    if (number + 1) * size < len(items):
        result["nextCursor"] = "x" * number
    return {"result": result}


def answer(state: Json, method: str, params: Json) -> Json:
    revisions = state.get("revisions", ["2025-11-25"])
    server = {"name": "mock", "version": state.get("version", "1.0.0")}
    capabilities: Json = {"tools": {}, "prompts": {}, "resources": {}}
    greeting = {"capabilities": capabilities, "instructions": state.get("instructions")}
    if method in state.get("refuse", {}):
        return error(state["refuse"][method])
    if method == "server/discover" and MODERN in revisions:
        meta = {"io.modelcontextprotocol/serverInfo": server}
        return {"result": {"supportedVersions": revisions, "_meta": meta, **greeting}}
    if method == "initialize":
        if revisions == [MODERN]:
            return error(-32022, {"supported": revisions})
        return {"result": {"protocolVersion": revisions[-1], "serverInfo": server, **greeting}}
    if revisions == [MODERN] and "io.modelcontextprotocol/clientInfo" not in params["_meta"]:
        return error(-32602)
    if method == "tools/list" or LISTS.get(method) in state:
        return page(state, LISTS[method], params.get("cursor"))
    return error(-32601)


def reply(state: Json, message: Json) -> bytes | None:
    """Runs the state's Python for this method, which may set `raw` or `mute`, then answers."""
    method = message.get("method", "")
    scope: Json = {"state": state, "message": message, "os": os, "sys": sys, "time": time}
    exec(state.get("on", {}).get(method, ""), scope)
    if "id" not in message or not method or scope.get("mute"):
        return None
    if "raw" in scope:
        return b'{"jsonrpc":"2.0","id":%d,"result":%s}' % (message["id"], scope["raw"])
    outcome = answer(state, method, message.get("params", {}))
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], **outcome}).encode()


def serve_stdio() -> None:
    state = load()
    exec(state.get("on", {}).get("start", ""), {"state": state, "os": os, "sys": sys, "time": time})
    for line in sys.stdin:
        if (text := reply(state, json.loads(line))) is not None:
            sys.stdout.buffer.write(text + b"\n")
            sys.stdout.flush()


class Handler(BaseHTTPRequestHandler):
    """Streamable HTTP at /mcp, HTTP+SSE at /sse, and whatever the state's `routes` say first."""

    stream: "queue.Queue[bytes]" = queue.Queue()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def send(self, status: int, headers: dict[str, str], body: bytes = b"") -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def handle_any(self) -> None:
        state = load()
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        message: Json = json.loads(body) if body else {}
        headers = {name.lower(): value for name, value in self.headers.items()}
        seen = {"verb": self.command, "path": self.path, "method": message.get("method")}
        with Path(sys.argv[2]).open("a+", encoding="utf-8") as log:
            log.seek(0)
            earlier = len(log.readlines())
            log.write(json.dumps({**seen, "headers": headers, "time": time.time()}) + "\n")
        route = state.get("routes", {}).get(self.path)
        if route and earlier in route.get("requests", [earlier]):
            self.send(route["status"], route.get("headers", {}))
        elif (self.command, self.path) == ("GET", "/sse"):
            self.serve_stream()
        elif self.path == "/messages":
            if (text := reply(state, message)) is not None:
                Handler.stream.put(text)
            self.send(202, {})
        elif self.command == "POST" and self.path != "/sse":
            self.serve_post(state, message)
        else:
            self.send(405, {})

    do_GET = do_POST = do_DELETE = handle_any

    def serve_stream(self) -> None:
        stream: queue.Queue[bytes] = queue.Queue()
        Handler.stream = stream
        self.send(200, {"content-type": "text/event-stream"}, b"event: endpoint\ndata: messages\n\n")
        while True:
            self.wfile.write(b"event: message\ndata: " + stream.get() + b"\n\n")

    def serve_post(self, state: Json, message: Json) -> None:
        session = {"mcp-session-id": "s1"} if state.get("session") else {}
        is_opening = message.get("method") in ("initialize", "server/discover")
        if session and not is_opening and self.headers.get("mcp-session-id") != "s1":
            self.send(400, {})
        elif (text := reply(state, message)) is None:
            self.send(state.get("notified", 202), {})
        elif state.get("events"):
            events = b": hello\r\n\r\nid: 0\r\ndata:\r\n\r\ndata: " + text + b"\r\n\r\n"
            self.send(200, {"content-type": "text/event-stream", **session}, events)
        else:
            self.send(200, {"content-type": "application/json", **session}, text)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        listener = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        print(listener.server_port, flush=True)
        listener.serve_forever()
    serve_stdio()
