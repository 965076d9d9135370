"""The parts that record long lists, and servers whose changes are costly to compare, from captures."""

import json
import os
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from statistics import mean

from harness import DRIFTLOG, FIRST_DAY, PROJECT, Cost, Json, dataset, read, run

EARLIER_COMMIT = "1780726"
SERVERS_PER_CAPTURE = 250
CHANGES_EVERY_DAYS = 20
# `large` measures this many of its last days.
MEASURED_DAYS = 3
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


def file_sizes(root: Path) -> Iterator[int]:
    """Without git's own files."""
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = [name for name in subfolders if name != ".git"]
        yield from (os.path.getsize(f"{folder}/{file}") for file in files)


def describe(cost: Cost) -> str:
    return (
        f"{cost.processor_seconds:.1f} s of processor ({cost.seconds:.1f} s in all), {cost.megabytes:.0f} MB"
    )


def record_day(invented: InventedList, day: int) -> dict[str, Cost]:
    invented.write_captures(day)
    return {work: invented.run(DAILY_JOB[work], day) for work in ("check --from", "approve --commit")}


def read_history(invented: InventedList, day: int) -> dict[str, Cost]:
    lines = {"analyse": "analyse", "verify": "verify", "report": DAILY_JOB["report"]}
    return {work: invented.run(line, day) for work, line in lines.items()}


def summary_of(costs: list[Cost]) -> Cost:
    """The mean times, and the highest memory."""
    return Cost(
        seconds=mean(cost.seconds for cost in costs),
        megabytes=max(cost.megabytes for cost in costs),
        processor_seconds=mean(cost.processor_seconds for cost in costs),
    )


def print_sizes(invented: InventedList, last_day: int) -> None:
    """Records a further day, on which no server changes."""
    before = sum(file_sizes(invented.folder))
    invented.write_captures(last_day + 1, as_on_day=last_day)
    invented.run(CHECK, last_day + 1)
    quiet_bytes = (sum(file_sizes(invented.folder)) - before) / len(invented.names)
    print(f"{len(invented.names)} servers: a quiet day adds {quiet_bytes:.0f} bytes a server")
    for name, folder in (("working tree", invented.folder), ("site", invented.folder.parent / "site")):
        sizes = list(file_sizes(folder))
        print(f"  {name}: {sum(sizes) / 1e6:.0f} MB; its largest file: {max(sizes) / 1e6:.1f} MB", flush=True)


def large(scratch: Path) -> None:
    """The two lists take turns, so that a change in the machine's speed affects both."""
    days = int(os.environ.get("DAYS", "30"))
    tenth, whole = InventedList(scratch / "tenth", 800), InventedList(scratch / "whole", 8000)
    measured: dict[InventedList, list[dict[str, Cost]]] = {tenth: [], whole: []}
    for invented in measured:
        invented.adopt("per-server")
    for day in range(1, days + 1):
        for invented, measured_days in measured.items():
            costs = record_day(invented, day)
            if day > days - MEASURED_DAYS:
                costs |= read_history(invented, day)
                measured_days.append(costs)
            parts = "; ".join(f"{work} {describe(cost)}" for work, cost in costs.items())
            print(f"  day {day}, {len(invented.names)} servers: {parts}", flush=True)

    for work in measured[whole][0]:
        small, big = (summary_of([costs[work] for costs in measured[it]]) for it in (tenth, whole))
        ratio = big.processor_seconds / small.processor_seconds
        print(f"{work}, 8,000: {describe(big)}; 800: {describe(small)}; ratio {ratio:.1f}")
    for invented in measured:
        print_sizes(invented, days)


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
