"""Reads this process's limits and counters under either version of cgroups."""

from __future__ import annotations

import math
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

_ROOT = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def _folders(controller: str, root: Path, membership: Path) -> list[Path]:
    """This process's cgroup and those above it. In a container, only the top one may exist."""
    folders: list[Path] = []
    for line in _read(membership).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers == "" or controller in controllers.split(","):
            top = root / controller if controllers else root
            parts = Path(path).parts[1:]
            folders += [top.joinpath(*parts[:depth]) for depth in range(len(parts), -1, -1)]
    return folders


def usable_cpus(root: Path = _ROOT, membership: Path = _MEMBERSHIP) -> float:
    if sys.platform != "linux":
        return os.cpu_count() or 1
    limits = [float(len(os.sched_getaffinity(0)))]
    for folder in _folders("cpu", root, membership):
        version_1 = _read(folder / "cpu.cfs_quota_us") + " " + _read(folder / "cpu.cfs_period_us")
        with suppress(ValueError):  # No files, or "max".
            quota, period = map(int, (_read(folder / "cpu.max") or version_1).split())
            if quota > 0:
                limits.append(quota / period)
    return min(limits)


def memory_limit(root: Path = _ROOT, membership: Path = _MEMBERSHIP) -> float:
    texts = [
        _read(folder / name).strip()
        for folder in _folders("memory", root, membership)
        for name in ("memory.max", "memory.limit_in_bytes")
    ]
    return min((int(it) for it in texts if it.isdigit()), default=math.inf)


def oom_kills(root: Path = _ROOT, membership: Path = _MEMBERSHIP) -> int:
    """How many processes here the kernel has killed for want of memory."""
    counters = [
        folder / name
        for folder in _folders("memory", root, membership)
        for name in ("memory.events", "memory.oom_control")
    ]
    for path in [*counters, Path("/proc/vmstat")]:
        found = re.search(r"^oom_kill (\d+)", _read(path), re.MULTILINE)
        if found:
            return int(found[1])
    return 0
