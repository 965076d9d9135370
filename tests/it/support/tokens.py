"""A container registry's token service, which lets anyone pull from public/ and push anywhere.

tokens.py STATE LOG   writes a certificate to the path in STATE, prints its port, and logs requests
"""

import base64
import json
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

CERTIFICATE: str = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["certificate"]
KEY = CERTIFICATE + ".key"


def openssl(*args: str, stdin: bytes = b"") -> bytes:
    return subprocess.run(["openssl", *args], input=stdin, capture_output=True, check=True).stdout


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def access(scope: str) -> dict[str, Any]:
    kind, name, actions = scope.split(":")
    is_allowed = name.startswith("public/") or "push" in actions
    return {"type": kind, "name": name, "actions": actions.split(",") if is_allowed else []}


def token(query: dict[str, list[str]]) -> str:
    chain = [base64.b64encode(openssl("x509", "-in", CERTIFICATE, "-outform", "DER")).decode()]
    header = {"typ": "JWT", "alg": "RS256", "x5c": chain}
    claims = {
        "iss": "tests",
        "aud": query["service"][0],
        "nbf": int(time.time()) - 60,
        "exp": int(time.time()) + 600,
        "access": [access(scope) for scope in query.get("scope", [])],
    }
    signed = ".".join(encode(json.dumps(part).encode()) for part in (header, claims))
    signature = openssl("dgst", "-sha256", "-sign", KEY, stdin=signed.encode())
    return f"{signed}.{encode(signature)}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        request = {"path": self.path, "agent": self.headers["User-Agent"]}
        with Path(sys.argv[2]).open("a", encoding="utf-8") as log:
            log.write(json.dumps(request) + "\n")
        body = json.dumps({"token": token(parse_qs(urlsplit(self.path).query))}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main() -> None:
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=tests"]
    openssl(*request, "-keyout", KEY, "-out", CERTIFICATE)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()


main()
