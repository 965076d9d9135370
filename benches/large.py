"""The parts that record long lists, and servers whose changes are costly to compare, from captures."""

import json
import os
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from harness import DRIFTLOG, FIRST_DAY, PROJECT, Cost, Json, dataset, read, run

EARLIER_COMMIT = "1780726"
SERVERS_PER_CAPTURE = 250
CHANGES_EVERY_DAYS = 20
CHECK = "check --from ../captures --commit --fail-on none"
DAILY_JOB = {"check --from": CHECK, "approve --commit": "approve --commit", "report": "report --out ../site"}
SESSION = {
    "transport": "stdio",
    "client": "driftlog",
    "client_capabilities": {},
    "protocol_asked": "2026-07-28",
    "protocol": "2025-11-25",
    "pages": 1,
}


def real_definitions() -> list[Json]:
    servers = read(PROJECT / "baseline.json")["servers"].values()
    return [tool["definition"] for server in servers for tool in server["tools"].values()]


def stored_tool(definition: Json) -> str:
    """A member of a capture's `tools`, indented as `probe` writes it."""
    text = json.dumps({"definition": definition}, indent=2, sort_keys=True, ensure_ascii=False)
    return json.dumps(definition["name"]) + ": " + text.replace("\n", "\n" + " " * 14)


class InventedList:
    """A dataset whose servers are never started. Each day's captures are written for it."""

    def __init__(self, scratch: Path, count: int, binary: str = DRIFTLOG) -> None:
        scratch.mkdir()
        self.binary = binary
        self.names = [f"io.github.example/server-{number:04}" for number in range(count)]
        entry = {"command": "/absent", "watch": {"tier": "sample"}}
        self.folder = dataset(scratch / "dataset", dict.fromkeys(self.names, entry))
        self.run("probe --out ../unanswered.json", 0)
        self.entry_digest = read(scratch / "unanswered.json")["servers"][self.names[0]]["capture"]["entry"]
        self.templates = [
            stored_tool(
                {**tool, "name": f"{tool['name']}_<N>", "description": f"{tool['description']}<TEXT>"}
            )
            for tool in real_definitions()
        ]

    def run(self, arguments: str, day: int) -> Cost:
        return run(f'"$MEASURED" {arguments}', self.folder, day, MEASURED=self.binary)

    def result(self, name: str, version: str, tools: list[str]) -> str:
        package = {"ecosystem": "npm", "name": name, "version": version, "installer": "npm 11"}
        block = {"entry": self.entry_digest, "sandbox": "bubblewrap", "network": False, "session": SESSION}
        block["package"] = {**package, "integrity": f"sha512-{version:=<88}"}
        samples = {"surfaces": [{"covers": ["tools"], "tools": "<TOOLS>"}], "probes": 1}
        text = json.dumps({"fetch_status": "ok", "fetch_detail": None, "capture": block, "samples": samples})
        return json.dumps(name) + ": " + text.replace('"<TOOLS>"', "{" + ",".join(tools) + "}")

    def usual_result(self, number: int, day: int) -> str:
        """22.5 real tools a server, each made distinct. A twentieth of the servers edit one each day."""
        releases = (day + number % CHANGES_EVERY_DAYS) // CHANGES_EVERY_DAYS
        tools: list[str] = []
        for position in range(number * 45 // 2, (number + 1) * 45 // 2):
            text = f" Of server {number}." if tools else f" Of server {number}, release {releases}."
            template = self.templates[position % len(self.templates)]
            tools.append(template.replace("<N>", str(position)).replace("<TEXT>", text))
        return self.result(self.names[number], f"1.{releases}.0", tools)

    def write_capture(self, part: int, day: int, results: list[str]) -> None:
        folder = self.folder.parent / "captures"
        folder.mkdir(exist_ok=True)
        head = json.dumps({"format": 1, "at": f"{FIRST_DAY + timedelta(day)}T05:00:00Z", "after": None})
        text = head[:-1] + ', "servers": {' + ",".join(results) + "}}"
        (folder / f"{part}.json").write_text(text, encoding="utf-8")

    def write_captures(self, day: int, as_on_day: int | None = None) -> None:
        for first in range(0, len(self.names), SERVERS_PER_CAPTURE):
            numbers = range(first, min(first + SERVERS_PER_CAPTURE, len(self.names)))
            self.write_capture(first, day, [self.usual_result(n, as_on_day or day) for n in numbers])

    def adopt(self, layout: str) -> None:
        if layout == "per-server":
            self.run("migrate --layout per-server --commit", 0)
        self.write_captures(0)
        self.run("baseline --from ../captures --commit", 0)

    def file_sizes(self, in_git: bool = False) -> Iterator[int]:
        for folder, _, files in os.walk(self.folder):
            if ("/.git" in folder) == in_git:
                yield from (os.path.getsize(f"{folder}/{file}") for file in files)


def describe(cost: Cost) -> str:
    return (
        f"{cost.processor_seconds:.1f} s of processor ({cost.seconds:.1f} s in all), {cost.megabytes:.0f} MB"
    )


def record_day(invented: InventedList, day: int) -> dict[str, Cost]:
    invented.write_captures(day)
    costs = {work: invented.run(DAILY_JOB[work], day) for work in ("check --from", "approve --commit")}
    print(f"  day {day}: {' and '.join(describe(cost) for cost in costs.values())}", flush=True)
    return costs


def costs_after(days: int, invented: InventedList) -> dict[str, Cost]:
    invented.adopt("per-server")
    for day in range(1, days):
        record_day(invented, day)
    return costs_of_last_day(days, invented)


def costs_of_last_day(days: int, invented: InventedList) -> dict[str, Cost]:
    """Records one more day, and then reads them all."""
    git_bytes = sum(invented.file_sizes(in_git=True))
    costs = record_day(invented, days)
    git_bytes = sum(invented.file_sizes(in_git=True)) - git_bytes
    for work in ("analyse", "verify"):
        costs[work] = invented.run(work, days)
    costs["report"] = invented.run(DAILY_JOB["report"], days)

    before = sum(invented.file_sizes())
    invented.write_captures(days + 1, as_on_day=days)
    invented.run(CHECK, days + 1)
    quiet_bytes = (sum(invented.file_sizes()) - before) / len(invented.names)
    print(f"{len(invented.names)} servers, {days} days: a quiet day adds {quiet_bytes:.0f} bytes a server")
    print(
        f"  largest file: {max(invented.file_sizes()) / 1e6:.1f} MB; a day in .git: {git_bytes / 1e6:.0f} MB"
    )
    return costs


def large(scratch: Path) -> None:
    days = int(os.environ.get("DAYS", "30"))
    tenth = costs_after(days, InventedList(scratch / "tenth", 800))
    whole = costs_after(days, InventedList(scratch / "whole", 8000))
    for work, cost in whole.items():
        ratio = cost.processor_seconds / tenth[work].processor_seconds
        print(f"{work}, 8,000: {describe(cost)}; 800: {describe(tenth[work])}; ratio {ratio:.1f}")


def earlier_binary(scratch: Path) -> str:
    if "EARLIER_DRIFTLOG" in os.environ:
        return os.environ["EARLIER_DRIFTLOG"]
    run(f"git archive --prefix=source/ {EARLIER_COMMIT} | tar -x -C {scratch}", PROJECT)
    run("cargo build --release --locked", scratch / "source")
    return str(scratch / "source/target/release/driftlog")


def thousand(scratch: Path) -> None:
    contenders = [
        (EARLIER_COMMIT, earlier_binary(scratch)),
        ("single-file", DRIFTLOG),
        ("per-server", DRIFTLOG),
    ]
    for name, binary in contenders:
        invented = InventedList(scratch / name, 1000, binary)
        invented.adopt(name)
        invented.write_captures(1)
        seconds = {work: invented.run(line, 1).processor_seconds for work, line in DAILY_JOB.items()}
        parts = ", ".join(f"{work} {value:.1f}" for work, value in seconds.items())
        print(
            f"a day of 1,000 servers, {name}: {sum(seconds.values()):.1f} s of processor ({parts})",
            flush=True,
        )


def fans_of_references(day: int) -> list[Json]:
    definitions: Json = {"45": {"type": "integer", "maximum": 9 - day}}
    for level in range(45):
        below = {"$ref": f"#/$defs/{level + 1}"}
        definitions[str(level)] = {"type": "object", "properties": {"a": below, "b": below}}
    schema = {"type": "object", "properties": {"root": {"$ref": "#/$defs/0"}}, "$defs": definitions}
    return [{"name": f"t{number}", "inputSchema": schema} for number in range(500)]


def changed_arrays(day: int) -> list[Json]:
    values = [day * 4000 + number for number in range(4000)]
    return [{"name": f"t{number}", "inputSchema": {"examples": values}} for number in range(150)]


def migrated_schemas(day: int) -> list[Json]:
    """An honest server with 3,000 real tools, whose every schema gains a required parameter."""
    real = real_definitions()
    tools = []
    for number in range(3000):
        tool = real[number % len(real)]
        schema = tool["inputSchema"]
        if day:
            properties = {**schema.get("properties", {}), "added": {"type": "string"}}
            schema = {**schema, "properties": properties, "required": [*schema.get("required", []), "added"]}
        tools.append({**tool, "name": f"t{number}", "inputSchema": schema})
    return tools


def costly(scratch: Path) -> None:
    for tools_on in (fans_of_references, changed_arrays, migrated_schemas):
        invented = InventedList(scratch / tools_on.__name__, 1)
        for day, line in enumerate(["baseline --from ../captures --commit", f"{CHECK} --out ../review"]):
            tools = [stored_tool(tool) for tool in tools_on(day)]
            invented.write_capture(0, day, [invented.result(invented.names[0], f"1.{day}.0", tools)])
            check = invented.run(line, day)
        invented.run("check --from ../captures --fail-on none --format json --out ../result.json", 1)
        changes = read(invented.folder.parent / "result.json")["changes"]
        proved = sum("witness" in change for change in changes)
        approve = invented.run("approve --commit", 1)
        print(f"{tools_on.__name__}: check {describe(check)}; approve {describe(approve)}")
        print(f"  {len(changes)} changes, {proved} with a witness", flush=True)
