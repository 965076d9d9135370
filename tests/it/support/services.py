"""Stand-ins for GitHub's REST API and a Slack webhook, which keep to the documented rules.

services.py STATE LOG    listens on loopback, prints its port, and appends each request to LOG

The API is under /api/v3, as on GitHub Enterprise Server, for the repository Owner/watch. Its former
name Owner/former is redirected. The webhook is /services/T0/B0/SECRET.

Every key of the state is optional.

  token        the token that the API accepts
  login        whose token it is; one that ends in [bot] has no user
  may          what the token may write, of "issues", "labels" and "statuses"
  has_issues   false turns the repository's issues off
  others       issues and pull requests that are newer than any that the API made
  edit         fields that somebody has changed in every issue that the API made
  faults       [{request, status?, headers?, body?, after?, times?}]. `request` is a pattern for
               "VERB PATH". Without `status` the connection is closed. With `after` the request has
               its effect first. It happens `times` times, or always.
"""

import json
import re
import sys
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

Json = dict[str, Any]
Reply = tuple[int, Any, dict[str, str]]
API = "/api/v3"
WEBHOOK = "/services/T0/B0/SECRET"
BOT = "github-actions[bot]"

issues: list[Json] = []
statuses: list[Json] = []
faults_used: Counter[str] = Counter()


def refuse(status: int, message: str, detail: str | None = None) -> Reply:
    errors = {"errors": [{"code": "custom", "message": detail}]} if detail else {}
    return status, {"message": message, **errors}, {}


def forbidden() -> Reply:
    return refuse(403, "Resource not accessible by integration")


def post_message(message: Any) -> Reply:
    if not isinstance(message, dict):
        return 400, "invalid_payload", {}
    blocks = message.get("blocks", [])
    if len(blocks) > 50 or any(len(block["text"]["text"]) > 3000 for block in blocks):
        return 400, "invalid_blocks", {}
    if not message.get("text"):
        return 400, "no_text", {}
    # This is Discord's limit. Slack splits a text at 4,000, which would cut a code block in two.
    if len(message["text"]) > 2000:
        return 400, "invalid_payload", {}
    return 200, "ok", {}


class Handler(BaseHTTPRequestHandler):
    state: Json
    route: str
    query: dict[str, str]

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle_any(self) -> None:
        self.state = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
        self.route = urlsplit(self.path).path
        self.query = dict(parse_qsl(urlsplit(self.path).query))
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        is_json = self.headers.get("content-type") == "application/json"
        body = json.loads(raw) if is_json else None

        fault = self.take_fault()
        reply = self.answer(body) if fault is None or fault.get("after") else (0, "", {})
        headers = {name.lower(): value for name, value in self.headers.items()}
        seen = {"verb": self.command, "path": self.route, "query": self.query, "headers": headers}
        with Path(sys.argv[2]).open("a", encoding="utf-8") as log:
            log.write(json.dumps({**seen, "body": body, "accepted": reply[0] in (200, 201)}) + "\n")
        if fault is None:
            self.send(reply)
        elif "status" in fault:
            self.send((fault["status"], fault.get("body", ""), fault.get("headers", {})))

    do_GET = do_POST = handle_any

    def take_fault(self) -> Json | None:
        faults: list[Json] = self.state.get("faults", [])
        for fault in faults:
            key = json.dumps(fault)
            is_spent = faults_used[key] == fault.get("times")
            if re.search(fault["request"], f"{self.command} {self.route}") and not is_spent:
                faults_used[key] += 1
                return fault
        return None

    def send(self, reply: Reply) -> None:
        status, body, headers = reply
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {**headers, "content-length": str(len(data))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def answer(self, body: Any) -> Reply:
        if not self.route.startswith(API):
            return post_message(body) if self.route == WEBHOOK else (404, "no_service", {})
        if not self.headers.get("user-agent"):
            return 403, "Please make sure your request has a User-Agent header", {}
        if self.headers.get("x-github-api-version", "2022-11-28") != "2022-11-28":
            return refuse(400, "Bad Request")
        if self.headers.get("authorization") != f"Bearer {self.state.get('token')}":
            return refuse(401, "Bad credentials")
        if self.route == f"{API}/user":
            login = self.state.get("login", BOT)
            return forbidden() if login.endswith("[bot]") else (200, {"login": login}, {})
        if "/Owner/former/" in self.route:
            location = self.path.replace("/Owner/former/", "/Owner/watch/")
            return 301 if self.command == "GET" else 307, "", {"location": location}
        return self.answer_for_repository(self.route.removeprefix(f"{API}/repos/Owner/watch"), body)

    def answer_for_repository(self, path: str, body: Any) -> Reply:
        match self.command, path.split("/")[1:]:
            case "GET", ["issues"]:
                return self.list_issues()
            case "POST", ["issues"]:
                return self.create_issue(body)
            case "GET", ["commits", commit, "statuses"]:
                return self.page([one for one in reversed(statuses) if one["commit"] == commit])
            case "POST", ["statuses", commit]:
                return self.create_status(commit, body)
        return refuse(404, "Not Found")

    def may(self, what: str) -> bool:
        return what in self.state.get("may", [what])

    def page(self, items: list[Json]) -> Reply:
        size = min(int(self.query.get("per_page", 30)), 100)
        number = int(self.query.get("page", 1))
        links = []
        for relation, other in (("prev", number - 1), ("next", number + 1)):
            if other >= 1 and (other - 1) * size < len(items):
                query = urlencode({**self.query, "page": other})
                links.append(f'<http://{self.headers["host"]}{self.route}?{query}>; rel="{relation}"')
        headers = {"link": ", ".join(links)} if links else {}
        return 200, items[(number - 1) * size : number * size], headers

    def list_issues(self) -> Reply:
        made = [{**issue, **self.state.get("edit", {})} for issue in reversed(issues)]
        listed = []
        for issue in [*self.state.get("others", []), *made]:
            author = issue["user"]["login"].lower()
            has_state = self.query.get("state", "open") in ("all", issue.get("state", "open"))
            has_label = self.query.get("labels") in (None, *issue.get("labels", []))
            if has_state and has_label and self.query.get("creator", author).lower() == author:
                listed.append(issue)
        return self.page(listed)

    def create_issue(self, body: Json) -> Reply:
        if not self.may("issues") or (body.get("labels") and not self.may("labels")):
            return forbidden()
        if not self.state.get("has_issues", True):
            return refuse(410, "Issues has been disabled in this repository.")
        for field, limit in (("title", 256), ("body", 65536)):
            if len(body[field]) > limit:
                detail = f"{field} is too long (maximum is {limit} characters)"
                return refuse(422, "Validation Failed", detail)
        url = f"https://github.example/Owner/watch/issues/{len(issues) + 1}"
        user = {"login": self.state.get("login", BOT)}
        issues.append({**body, "html_url": url, "user": user, "state": "open"})
        return 201, issues[-1], {}

    def create_status(self, commit: str, body: Json) -> Reply:
        if not self.may("statuses"):
            return forbidden()
        is_known_state = body["state"] in ("error", "failure", "pending", "success")
        if not is_known_state or len(body["description"]) > 140 or len(commit) not in (40, 64):
            return refuse(422, "Validation Failed")
        statuses.append({**body, "commit": commit})
        return 201, statuses[-1], {}


if __name__ == "__main__":
    listener = HTTPServer(("127.0.0.1", 0), Handler)
    print(listener.server_port, flush=True)
    listener.serve_forever()
