"""The parts that run on invented servers and histories."""

import copy
import hashlib
import json
import subprocess
import time
from datetime import timedelta
from pathlib import Path

from harness import FIRST_DAY, PROJECT, Cost, dataset, read, report, run, toolprint

MOCK = str(PROJECT / "tests/it/support/mock.py")
SLOW_SERVER = """read -r line; sleep "$(cat "$1")"
while :; do
    id=${line#*\\"id\\":}; id=${id%%[,\\}]*}
    case $line in
    *'"initialize"'*) body='"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}' ;;
    *'"tools/list"'*) body='"result":{"tools":[{"name":"t","inputSchema":{"type":"object"}}]}' ;;
    *) body='"error":{"code":-32601,"message":"no"}' ;;
    esac
    case $line in *'"id"'*) echo "{\\"jsonrpc\\":\\"2.0\\",\\"id\\":$id,$body}" ;; esac
    read -r line || exit
done"""


def invented(folder: Path, count: int) -> tuple[Cost, Cost]:
    """Two days of servers with the project's real definitions; a tenth change. Returns day two's costs."""
    real = list(read(PROJECT / "baseline.json")["servers"].values())
    dataset(folder, {f"s{n}": {"command": "/absent"} for n in range(count)})
    session = {"transport": "stdio", "client": "", "client_capabilities": {}, "pages": 1}
    session |= {"protocol_asked": "2026-07-28", "protocol": "2025-11-25"}
    for day in (0, 1):
        run("driftlog probe --out ../capture.json", folder, day)
        capture = read(folder.parent / "capture.json")
        for n in range(count):
            surface = copy.deepcopy(real[n % len(real)])
            for at, tool in enumerate(surface["tools"].values()):
                edit = " Edited." if day and n % 10 == 0 and at == 0 else ""
                tool["definition"]["description"] += f" Of s{n}.{edit}"
            probed = capture["servers"][f"s{n}"]
            probed |= {"fetch_status": "ok", "samples": {"surfaces": [surface], "probes": 2}}
            probed["capture"]["session"] = session
        (folder.parent / "capture.json").write_text(json.dumps(capture))
        if day == 0:
            run("driftlog baseline --from ../capture.json --commit", folder, day)
    check = run("driftlog check --from ../capture.json --commit --fail-on none", folder, 1)
    return check, run("driftlog approve --commit", folder, 1)


def scale(scratch: Path) -> None:
    small, large = invented(scratch / "36", 36), invented(scratch / "360", 360)
    memory = f"; {large[0].megabytes:.0f} MB"
    report("check --from, 36", small[0].seconds, "360", large[0].seconds, memory)
    memory = f"; {large[1].megabytes:.0f} MB"
    report("approve, a commit, 36", small[1].seconds / 4, "360", large[1].seconds / 36, memory)
    report("approve, 4 commits", small[1].seconds, "36 commits", large[1].seconds)
    for line in ("driftlog --help", f"driftlog verify --config {PROJECT}/servers.json"):
        print(f"{line.split()[1]}: {min(run(line, scratch).seconds for _ in range(9)) * 1000:.0f} ms")


def grow(folder: Path, days: int, commits: int) -> None:
    """Adds days to an invented dataset through git fast-import, packed as git gc would pack them."""
    observations = read(folder / f"observations/{FIRST_DAY + timedelta(1)}.json")
    template, chunks = observations["runs"][0]["changes"][0], []
    head, *servers = (folder / "baseline.json").read_bytes().split(b'\n    "s')
    for n in range(commits):
        at, mark = n * 7 % len(servers), hashlib.sha256(str(n).encode()).hexdigest()
        edit = f'"description": "{mark[:8]} '.encode()
        servers[at] = servers[at].replace(b'"description": "', edit, 1)
        chunks.append((2 + n * days // commits, "s" + servers[at].split(b'"')[0].decode(), servers[:]))
    importer = subprocess.Popen(["git", "fast-import", "--quiet"], cwd=folder, stdin=subprocess.PIPE)
    assert importer.stdin
    send = importer.stdin.write

    def data(content: bytes) -> bytes:
        return b"data %d\n%s\n" % (len(content), content)

    for n in reversed(range(commits)):
        send(b"blob\nmark :%d\n" % (n + 1) + data(b'\n    "s'.join([head, *chunks[n][2]])))
    commit = b"commit refs/heads/main\ncommitter b <b@example.invalid> 1 +0000\n" + data(b"day")
    for day in range(2, days + 2):
        today = [n for n, chunk in enumerate(chunks) if chunk[0] == day]
        observations["date"], one = str(FIRST_DAY + timedelta(day)), observations["runs"][0]
        one["changes"] = [{**template, "server": chunks[n][1]} for n in today]
        for seen in one["servers"].values():
            seen["previous"] = str(FIRST_DAY + timedelta(day - 1))
        send(commit + (b"from refs/heads/main^0\n" if day == 2 else b""))
        send(f"M 644 inline observations/{observations['date']}.json\n".encode())
        send(data(json.dumps(observations, indent=2).encode()))
        for n in today:
            send(commit + b"M 644 :%d baseline.json\n" % (n + 1))
    importer.communicate()


def history(scratch: Path) -> None:
    costs = []
    for days in (110, 1100):
        invented(scratch / str(days), 36)
        grow(scratch / str(days), days, days * 20 // 11)
        costs.append(run("driftlog analyse --by-server", scratch / str(days)))
    start = time.monotonic()
    log = ["git", "log", "--format=%H", "--", "baseline.json"]
    for commit in subprocess.check_output(log, cwd=scratch / "1100", text=True).split():
        json.loads(subprocess.check_output(["git", "show", f"{commit}:baseline.json"], cwd=scratch / "1100"))
    memory = f"; {costs[1].megabytes:.0f} MB"
    report("analyse, three years", costs[1].seconds, "git show", time.monotonic() - start, memory)
    report("analyse, a tenth", costs[0].seconds, "all", costs[1].seconds)


def wide(scratch: Path) -> None:
    (scratch / "server.sh").write_text(SLOW_SERVER)
    (scratch / "delay").write_text("0")
    files = [str(scratch / "server.sh"), str(scratch / "delay")]
    folder = dataset(
        scratch / "d", {f"s{n}": {"command": "sh", "args": [*files, str(n)]} for n in range(360)}
    )
    run("driftlog baseline --min-coverage 100", folder)
    run(toolprint(scratch, "baseline"), folder)
    (scratch / "delay").write_text("1")
    ours = run("driftlog check --min-coverage 100", folder)
    theirs = run(toolprint(scratch, "check --min-coverage 100"), folder)
    report("check, 360 servers of 1 s", ours.seconds, "toolprint", theirs.seconds)


def heavy(scratch: Path) -> None:
    """Each server needs two fifths of its time-out in processor time, so all at once would all time out."""
    state = {"on": {"start": "while time.process_time() < 2: pass"}, "tools": []}
    (scratch / "state").write_text(json.dumps(state))
    entry = {"command": "python3", "args": [MOCK, "../state"]}
    folder = dataset(scratch / "d", {f"s{n}": entry for n in range(24)})
    cost = run("driftlog probe --startup-timeout 5 --out ../capture.json", folder)
    probed = read(scratch / "capture.json")["servers"].values()
    at_once = sum(one["fetch_status"] == "ok" and not one.get("attempts") for one in probed)
    print(f"24 heavy servers: {cost.seconds:.1f} s; {at_once} answered at the first attempt")


def floods(scratch: Path) -> None:
    states = {}
    states["line"] = {"on": {"start": "while True: os.write(1, b'x' * 2**16)"}}
    states["objects"] = {"on": {"tools/list": "raw = b'{\"tools\":[[' + b'{\"a\":0},' * 3 * 10**6 + b'0]]}'"}}
    page = (
        'raw = b\'{"nextCursor":"%d","tools":["%s"]}\' % (message[\'id\'], os.urandom(2**21).hex().encode())'
    )
    states["pages"] = {"on": {"tools/list": page}}
    for name, state in states.items():
        (scratch / name).write_text(json.dumps(state))
    entries = {
        f"{k}{n}": {"command": "python3", "args": [MOCK, f"../{k}"]} for k in states for n in range(12)
    }
    folder = dataset(scratch / "d", entries)
    cost = run("driftlog probe --out ../capture.json", folder)
    statuses = {one["fetch_status"] for one in read(scratch / "capture.json")["servers"].values()}
    print(f"36 floods: {cost.seconds:.1f} s; {cost.megabytes:.0f} MB; {statuses}")

    real = [
        t["definition"]
        for s in read(PROJECT / "baseline.json")["servers"].values()
        for t in s["tools"].values()
    ]
    costs = []
    for count in (363, 3631):
        tools = [{**real[n % len(real)], "name": f"t{n}"} for n in range(count)]
        (scratch / "tools").write_text(json.dumps({"tools": tools}))
        folder = dataset(scratch / str(count), {"s": {"command": "python3", "args": [MOCK, "../tools"]}})
        costs.append(run("driftlog baseline --min-coverage 100", folder).seconds)
    report("baseline, 363 tools", costs[0], "3,631", costs[1])
