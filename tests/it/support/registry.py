"""An MCP registry on loopback. It prints its port, and appends each request to LOG.

registry.py STATE LOG

STATE is read anew for each request: {servers?, generated?, faults?}. `generated` adds that many made-up
entries, and `faults` maps a request's number, from 0, to the {status, headers?, body?} that answers it.
"""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

Json = dict[str, Any]
# A cursor is opaque, and this one needs escaping.
CURSOR = "a/b c+d&e="


def generated(number: int) -> Json:
    """In turn: npm, npm, PyPI, hosted. Every tenth is deprecated. One host has 50, and one 49."""
    server: Json = {"name": f"io.example/s{number:05}", "version": "1.0.0"}
    if number % 4 == 3:
        host = "crowded" if number < 200 else "busy" if number < 396 else f"h{number}"
        server["remotes"] = [{"type": "streamable-http", "url": f"https://{host}.invalid/{number}"}]
    else:
        kind = "pypi" if number % 4 == 2 else "npm"
        server["packages"] = [
            {
                "registryType": kind,
                "identifier": f"p{number}",
                "transport": {"type": "stdio"},
            }
        ]
    official = {"status": "active" if number % 10 else "deprecated", "isLatest": True}
    return {
        "server": server,
        "_meta": {"io.modelcontextprotocol.registry/official": official},
    }


def page(state: Json, query: dict[str, str]) -> Json:
    written = state.get("servers", [])
    if query.get("include_deleted") != "true":
        written = [row for row in written if '"status": "deleted"' not in json.dumps(row)]
    total = len(written) + state.get("generated", 0)
    start = int(query.get("cursor", "0").removeprefix(CURSOR))
    end = min(start + min(int(query.get("limit", 30)), 100), total)
    servers = [written[at] if at < len(written) else generated(at - len(written)) for at in range(start, end)]
    cursor = f"{CURSOR}{end}" if end < total else ""
    return {
        "servers": servers,
        "metadata": {"nextCursor": cursor, "count": len(servers)},
    }


class Handler(BaseHTTPRequestHandler):
    requests = 0

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        state = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        seen = {
            "query": query,
            "agent": self.headers["user-agent"],
            "time": time.time(),
        }
        with Path(sys.argv[2]).open("a", encoding="utf-8") as log:
            log.write(json.dumps(seen) + "\n")
        usual = (
            {"status": 200, "body": page(state, query)}
            if address.path == "/v0.1/servers"
            else {"status": 404}
        )
        reply = state.get("faults", {}).get(str(Handler.requests), usual)
        Handler.requests += 1
        self.send_response(reply["status"])
        for name, value in reply.get("headers", {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(reply.get("body")).encode())


if __name__ == "__main__":
    listener = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(listener.server_port, flush=True)
    listener.serve_forever()
