"""Timing, reporting and scratch datasets, for every part of the benchmark."""

import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]
PROJECT = Path(__file__).resolve().parent.parent
DRIFTLOG = os.environ.get("DRIFTLOG", str(PROJECT / "target/release/driftlog"))
TOOLS = Path(os.environ.get("XDG_DATA_HOME", Path.home() / ".local/share")) / "driftlog/tools"
PATH = f"{TOOLS}/npm/bin:{TOOLS}/node/bin:{TOOLS}/uv/bin:{os.environ['PATH']}"
FIRST_DAY = date(2030, 1, 1)


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    processor_seconds: float


def run(line: str, folder: Path, day: int | None = None, **variables: str) -> Cost:
    """Runs a shell line, in which `driftlog` is the binary under test. It must succeed."""
    env = {**os.environ, **variables, "PATH": PATH}
    if day is not None:
        env["DRIFTLOG_NOW"] = f"{FIRST_DAY + timedelta(day)}T05:00:00Z"
    line = line.replace("driftlog ", f"{DRIFTLOG} ")
    with tempfile.TemporaryFile() as log:
        start = time.monotonic()
        process = subprocess.Popen(line, shell=True, cwd=folder, env=env, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        cost = Cost(time.monotonic() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)
        if status:
            log.seek(0)
            sys.exit(f"{line} failed:\n{log.read().decode()[-3000:]}")
    return cost


def report(work: str, ours: float, beside: str, theirs: float, more: str = "") -> None:
    print(f"{work}: {ours:.2f} s; {beside}: {theirs:.2f} s; ratio {theirs / ours:.2f}{more}", flush=True)


def read(path: Path) -> Json:
    value: Json = json.loads(path.read_text(encoding="utf-8"))
    return value


def dataset(folder: Path, servers: Json) -> Path:
    folder.mkdir()
    (folder / "servers.json").write_text(json.dumps({"mcpServers": servers}))
    run("git init -q -b main", folder)
    return folder


def toolprint(scratch: Path, command: str) -> str:
    if not (scratch / "venv").exists():
        run("uv venv -q venv && uv pip install -q -p venv toolprint==0.3.8", scratch)
    flags = "--config servers.json --baseline ../toolprint.json --connect --yes"
    return f"{scratch}/venv/bin/toolprint {command} {flags}"
