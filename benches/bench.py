#!/usr/bin/env python3
"""Measures driftlog against its targets, as ratios within one run. docs/performance.md explains each part.

benches/bench.py [PART...]     the default is all: scale history wide heavy floods real costly thousand large
DRIFTLOG=PATH                  measures that binary, and builds none
EARLIER_DRIFTLOG=PATH          the binary of commit 1780726, which `thousand` otherwise builds
DAYS=N                         how many days `large` records, in place of 30
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import PROJECT
from invented import floods, heavy, history, scale, wide
from large import costly, large, thousand
from real import real

PARTS: list[Callable[[Path], None]] = [scale, history, wide, heavy, floods, real, costly, thousand, large]

if __name__ == "__main__":
    known = {part.__name__: part for part in PARTS}
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"there is no part {unknown.pop()}. Name some of: {', '.join(known)}")
    if "DRIFTLOG" not in os.environ:
        build = "source scripts/setup && need_watch && cargo build --release --locked"
        subprocess.run(["bash", "-ec", build], cwd=PROJECT, check=True)
    for name in sys.argv[1:] or known:
        with tempfile.TemporaryDirectory() as temporary:
            known[name](Path(temporary))
