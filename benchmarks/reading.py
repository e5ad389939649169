"""Times `fleet diagnose` on a 1 GB log, and `fleet check` on a 330 MB build."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from results import Figure

from fleet.releases.catalogue import find_release
from fleet.sample.build import CONFIG, write_sample

FAILURES = Path(__file__).resolve().parent.parent / "tests/failures"


def timed(*words: object) -> tuple[Any, float, float]:
    """The command's document, its seconds, and its peak megabytes."""
    command, began = [sys.executable, "-m", "fleet", *map(str, words), "--json"], time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        document = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    return document, time.monotonic() - began, usage.ru_maxrss * 1024 / 1e6


def diagnosis(scratch: Path) -> tuple[float, float]:
    """Healthy logs, so full of near misses, with the fault at the very end."""
    noise = b"".join(path.read_bytes() for path in sorted(FAILURES.glob("healthy-*/*")))
    with (scratch / "huge.log").open("wb") as log:
        while log.tell() < 10**9:
            log.write(noise)
        log.write((FAILURES / "handyrl-121/trainer.log").read_bytes())
    found, seconds, megabytes = timed("diagnose", log.name)
    assert found["cause"] == "too-many-open-files", found
    return seconds, megabytes


def check(scratch: Path) -> list[float]:
    build = write_sample(scratch / "build", find_release("1.1.0")).parent
    for number in range(2000):
        (build / f"BallBalance_Data/Managed/Game{number}.dll").write_bytes(os.urandom(165_000))
    results = [timed("check", build / CONFIG, "--env", build) for _ in range(5)]
    assert results[0][0]["ok"]
    return [seconds for _, seconds, _ in results]


def reading(scratch: Path) -> Iterator[Figure]:
    seconds, megabytes = diagnosis(scratch)
    yield Figure("diagnose_s", [seconds], at_most=30)
    yield Figure("diagnose_mb", [megabytes], at_most=200)
    yield Figure("check_s", check(scratch), at_most=2)
