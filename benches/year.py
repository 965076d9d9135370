"""The size of a year of days, made by replaying one real day of each tool."""

import hashlib
import json
from datetime import timedelta
from pathlib import Path

from harness import FIRST_DAY, Json, dataset, read, run

DAYS = 365


def release(probed: Json, day: int) -> tuple[str, str]:
    """Gives a server a new version, dependency set and description. Returns the old and new description."""
    block, packages = probed["capture"], probed["dependencies"]["packages"]
    block["package"] |= {"version": f"99.0.{day}", "integrity": f"sha512-{day}"}
    packages["moved"] = f"1.0.{day}"
    canonical = json.dumps(packages, sort_keys=True, separators=(",", ":"))
    block["dependencies"] = "sha256:" + hashlib.sha256(canonical.encode()).hexdigest()
    definition = next(iter(probed["samples"]["surfaces"][0]["tools"].values()))["definition"]
    old = definition["description"]
    definition["description"] += f" Edit {day}."
    return old, definition["description"]


def megabytes(folder: Path) -> tuple[float, float]:
    """In the working tree, and in git's packs."""
    run("git gc -q", folder)
    sizes = {file: file.stat().st_size / 1e6 for file in folder.rglob("*") if file.is_file()}
    tree = sum(size for file, size in sizes.items() if ".git" not in file.parts)
    return tree, sum(size for file, size in sizes.items() if file.suffix == ".pack")


def replay(scratch: Path, servers: Json, name: str, with_releases: bool) -> None:
    ours, theirs = dataset(scratch / f"{name}-ours", servers), dataset(scratch / f"{name}-theirs", {})
    capture: Json = read(scratch / "capture.json") | {"after": None}
    texts = {
        kind: (scratch / f"{kind}.json").read_text(encoding="utf-8") for kind in ("findings", "surfaces")
    }
    # Neither side's baseline is one of its days.
    baseline = f"--baseline {scratch}/{name}-baseline.json"
    stamps = {"findings": "generated_at", "surfaces": "collected_at"}
    for day in range(DAYS):
        date = FIRST_DAY + timedelta(day)
        capture["at"] = f"{date}T05:00:00Z"
        if with_releases and day:
            old, new = release(list(capture["servers"].values())[day % len(servers)], day)
            texts["surfaces"] = texts["surfaces"].replace(json.dumps(old), json.dumps(new), 1)
        (scratch / "day.json").write_text(json.dumps(capture))
        line = "check --fail-on none --commit" if day else "baseline"
        run(f"driftlog {line} --from ../day.json {baseline} && driftlog approve {baseline}", ours, day)
        for kind, text in texts.items():
            (theirs / kind).mkdir(exist_ok=True)
            dated = text.replace(json.loads(text)[stamps[kind]], capture["at"])
            (theirs / kind / f"{date}.json").write_text(dated, encoding="utf-8")
        run(
            "git add -A && git -c user.name=b -c user.email=b@example.invalid -c gc.auto=0 commit -qm day",
            theirs,
        )
    for place, own, other in zip(("working tree", "packed"), megabytes(ours), megabytes(theirs), strict=True):
        print(
            f"a {name} year, {place}: {own:.2f} MB; toolprint: {other:.2f} MB; ratio {other / own:.2f}",
            flush=True,
        )


def year(scratch: Path, servers: Json) -> None:
    replay(scratch, servers, "quiet", with_releases=False)
    replay(scratch, servers, "busy", with_releases=True)
