"""Measures the CPU time and the memory of this process and all below it, and the use of GPUs."""

from __future__ import annotations

import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

_SHORTEST_GAP = 2.0
# Reading a large process's memory takes milliseconds, so with many it is done less often.
_GAP_FOR_EACH_SECOND_SPENT = 300


class Meter:
    def __init__(self) -> None:
        self._cpu_seconds: dict[int, float] = {}
        self._read_at = self._due = time.monotonic()

    def reading(self) -> dict[str, float] | None:
        """The CPUs used since the last reading, and the bytes held. None if it is too soon."""
        time_now, cpu_before = time.monotonic(), time.thread_time()
        if time_now < self._due:
            return None
        seconds, memory = {}, 0
        for pid in _family(os.getpid()):
            with suppress(OSError, ValueError, IndexError):
                seconds[pid], memory = _cpu_seconds(pid), memory + _memory(pid)
        used = sum(max(0, it - self._cpu_seconds.get(pid, 0)) for pid, it in seconds.items())
        cpus = used / (time_now - self._read_at) if self._cpu_seconds else 0
        gap = max(_SHORTEST_GAP, (time.thread_time() - cpu_before) * _GAP_FOR_EACH_SECOND_SPENT)
        self._cpu_seconds, self._read_at, self._due = seconds, time_now, time_now + gap
        return {"cpus": cpus, "memory": memory}


def gpu_use(cards: Sequence[int] = ()) -> list[dict[str, float]]:
    """Of the given cards, or of all that can be seen. It includes other programs' use."""
    query = "--query-gpu=utilization.gpu,memory.used,memory.total"
    command = ["nvidia-smi", query, "--format=csv,noheader,nounits"]
    command += [f"--id={','.join(map(str, cards))}"] if cards else []
    with suppress(OSError, subprocess.SubprocessError):
        listing = subprocess.run(command, capture_output=True, timeout=10, check=True).stdout
        rows = re.findall(rb"(?m)^(\d+), (\d+), (\d+)", listing)
        return [
            {"percent": int(busy), "memory": int(used) << 20, "total_memory": int(total) << 20}
            for busy, used, total in rows
        ]
    return []


def _family(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            for child in Path(f"/proc/{pid}/task/{thread}/children").read_text().split():
                yield from _family(int(child))


def _cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _memory(pid: int) -> int:
    """Pages that processes share are split among them, so that the sum is true."""
    found = re.search(rb"(?m)^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_bytes())
    return int(found[1]) << 10 if found else 0
