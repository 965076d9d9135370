"""Usage: server.py TRANSPORT. Serves with whichever release of the SDK is on the path."""

import asyncio
import importlib
import socket
import sys
from importlib.metadata import version


def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


def greet(name: str) -> str:
    """Says “héllo”, or 你好."""
    return f"héllo {name}"


def review() -> str:
    """Asks for a review."""
    return "Please review this."


def note(title: str) -> str:
    """One note."""
    return title


def main(transport: str) -> None:
    http = {"stateless_http": True, "json_response": True} if transport == "json" else {}
    instructions = "Add, then greet."
    # Release 2 renamed the class, and moved its HTTP settings to the application.
    if version("mcp").startswith("1."):
        server = importlib.import_module("mcp.server.fastmcp").FastMCP(
            "sdk", instructions=instructions, **http
        )
        http = {}
    else:
        server = importlib.import_module("mcp.server.mcpserver").MCPServer("sdk", instructions=instructions)
    server.tool()(add)
    server.tool()(greet)
    server.prompt()(review)
    server.resource("note://{title}")(note)
    if transport == "stdio":
        server.run()
        return

    application = server.sse_app() if transport == "sse" else server.streamable_http_app(**http)
    uvicorn = importlib.import_module("uvicorn")
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    asyncio.run(uvicorn.Server(uvicorn.Config(application, log_level="critical")).serve([listener]))


if __name__ == "__main__":
    main(sys.argv[1])
