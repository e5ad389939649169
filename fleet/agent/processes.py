"""Linux's means of making sure that no process outlives its run."""

from __future__ import annotations

import ctypes
import os
import resource
import signal
import subprocess
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_MANY_FILES = 1 << 16
_helpers: set[int] = set()
_changing_helpers = threading.Lock()


def _prctl(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def signal_when_parent_dies(number: int) -> None:
    _prctl(_PR_SET_PDEATHSIG, number)


def adopt_orphans() -> None:
    """Makes this process the parent of any descendant that loses its own, whatever its session."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def set_limit(pid: int, kind: int, soft: int, hard: int) -> None:
    """conda-forge's Pythons lack `resource.prlimit`."""
    ctypes.CDLL(None).prlimit(pid, kind, (ctypes.c_int64 * 2)(soft, hard), None)


def allow_many_files() -> None:
    """Raises the open-file limit: it is usually 1,024, and each environment takes several."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _MANY_FILES)), hard))


def offer_to_oom_killer(pid: int, eagerness: int) -> None:
    """From 0 to 1000. The kernel takes the process with the highest first."""
    with suppress(OSError):
        Path(f"/proc/{pid}/oom_score_adj").write_text(str(eagerness))


def children() -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            # The name before the closing bracket may itself hold spaces and brackets.
            if int((stat / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(stat.name))
    return found


def cpu_seconds(pid: int) -> float:
    """Of a process, and of the children of its main thread, as under a wrapper script."""
    with suppress(OSError, IndexError, ValueError):
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        own = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        listing = Path(f"/proc/{pid}/task/{pid}/children")
        below = listing.read_text().split() if listing.exists() else []
        return own + sum(cpu_seconds(int(child)) for child in below)
    return 0.0


def run_helper(command: list[str], seconds: float, **options: Any) -> None:
    """Runs a child that `kill_descendants` in another thread leaves alone."""
    with _changing_helpers:
        helper = subprocess.Popen(command, **options)
        _helpers.add(helper.pid)
    offer_to_oom_killer(helper.pid, 1000)
    try:
        helper.wait(seconds)
    finally:
        helper.kill()
        helper.wait()
        _helpers.discard(helper.pid)


def kill_descendants(spared: Collection[int] = ()) -> None:
    """Needs `adopt_orphans`: each round of killing hands the next generation to this process."""
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        with _changing_helpers:
            doomed = [pid for pid in children() if pid not in spared and pid not in _helpers]
        if not doomed:
            return
        for pid in doomed:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, os.WNOHANG)
        time.sleep(0.01)


def signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
