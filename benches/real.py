"""The part that runs the shipped watchlist's packages, beside toolprint and beside a bare start."""

import json
import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import PATH, PROJECT, Json, dataset, read, report, run, toolprint
from year import year

PLACEHOLDER = "not-a-real-key-0000000000"
ALL_ANSWER = "--min-coverage 100 --fail-on none"
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "b", "version": "1"}}


def without_network(scratch: Path) -> list[str]:
    """Third-party servers phone home, and only driftlog has a sandbox of its own."""
    (scratch / "home").mkdir(exist_ok=True)
    view = f"--ro-bind / / --dev /dev --proc /proc --bind {scratch} {scratch}"
    places = f"--setenv HOME {scratch}/home --setenv TMPDIR {scratch}/home"
    return f"bwrap --unshare-net --unshare-pid --die-with-parent {view} {places}".split()


def package_and_args(entry: Json) -> tuple[str, list[str]]:
    package, *args = [arg for arg in entry["args"] if arg != "-y"]
    return package, args


def bare(scratch: Path, servers: Json, at_once: int) -> float:
    """Starts each of driftlog's installs directly, reads the first page of its tools, and kills it."""
    installs = {
        read(file)["package"]["name"]: file for file in scratch.glob("cache/installs/*/resolution.json")
    }

    def start(entry: Json) -> None:
        package, args = package_and_args(
            json.loads(json.dumps(entry).replace("${WATCH_PLACEHOLDER}", PLACEHOLDER))
        )
        executable = read(installs[package])["executable"]
        program = f"node_modules/.bin/{executable}" if executable else f"bin/{package}"
        env = {
            key: value.replace("${WATCH_PLACEHOLDER}", PLACEHOLDER)
            for key, value in entry.get("env", {}).items()
        }
        with subprocess.Popen(
            [*without_network(scratch), str(installs[package].parent / "files" / program), *args],
            env={"PATH": PATH, **env},
            cwd=scratch / "home",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=1,
            text=True,
        ) as server:
            assert server.stdin and server.stdout
            for message in (
                {"id": 1, "method": "initialize", "params": HELLO},
                {"method": "notifications/initialized"},
                {"id": 2, "method": "tools/list"},
            ):
                server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
                if "id" in message:
                    assert any('"result"' in line for line in server.stdout), f"{package} did not answer"
            server.kill()

    started = time.monotonic()
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(start, servers.values()))
    return time.monotonic() - started


def real(scratch: Path) -> None:
    servers = read(PROJECT / "servers.json")["mcpServers"]
    servers = {k: v for k, v in servers.items() if "command" in v and not v["watch"].get("network")}
    folder = dataset(scratch / "d", servers)
    variables = {"npm_config_cache": f"{scratch}/npm", "UV_CACHE_DIR": f"{scratch}/uv"}
    variables |= {"DRIFTLOG_CACHE": f"{scratch}/cache", "WATCH_PLACEHOLDER": PLACEHOLDER}

    def seconds(line: str) -> float:
        return run(line, folder, None, **variables).seconds

    def install(entry: Json) -> float:
        package, _ = package_and_args(entry)
        if entry["command"] == "uvx":
            return seconds(f"uvx --no-build --from {package} true")
        return seconds(f"npm exec --yes --ignore-scripts --allow-git=none --package={package} -- true")

    def theirs(command: str, options: str = "") -> float:
        offline = f"npm_config_offline=true UV_OFFLINE=1 {' '.join(without_network(scratch))}"
        return seconds(f"{offline} {toolprint(scratch, command)} {options}")

    seconds("driftlog baseline --commit --min-coverage 100")
    shutil.rmtree(scratch / "cache")
    cold = seconds(f"driftlog check --commit {ALL_ANSWER}") + seconds("driftlog approve --commit")
    installs = sum(map(install, servers.values()))
    theirs("baseline")
    approve = theirs("approve")
    os.sync()
    # The best of several turns, since a shared machine's speed wanders.
    cores = len(os.sched_getaffinity(0))
    rounds = [
        (
            seconds(f"driftlog check {ALL_ANSWER}"),
            seconds(f"driftlog check --offline {ALL_ANSWER}"),
            min(bare(scratch, servers, cores), bare(scratch, servers, 2 * cores)),
            theirs("check", f"{ALL_ANSWER} --findings ../findings.json --bundle ../surfaces.json"),
        )
        for _ in range(3)
    ]
    resolved, offline, started, check = map(min, zip(*rounds, strict=True))
    report("check --offline", offline, "a bare start", started)
    report("check --offline", offline, "toolprint", check)
    report("check, resolving", resolved, "toolprint", check)
    parts = f"; of toolprint's, installs took {installs:.0f} s and approve {approve:.0f} s"
    report("the daily job from an empty cache", cold, "toolprint", installs + check + approve, parts)

    seconds("driftlog probe --offline --out ../capture.json")
    year(scratch, servers)
