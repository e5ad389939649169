"""Measures how busy this machine is, with all of its programs."""

import time
from typing import Any

import psutil

from fleet.agent.usage import gpu_use
from fleet.runtimes.machine import usable_cpus, usable_memory

_SECONDS = 0.3


def machine_load() -> dict[str, Any]:
    """In a container with limits, it is of the container, since the rest is other people's."""
    memory, cpus = psutil.virtual_memory(), psutil.cpu_count() or 1
    if usable_cpus() < cpus or usable_memory() < memory.total:
        busy, used = _use_of_visible_processes()
    else:
        busy, used = psutil.cpu_percent(_SECONDS) / 100 * cpus, memory.total - memory.available
    return {
        "cpus": usable_cpus(),
        "busy_cpus": round(min(busy, usable_cpus()), 2),
        "memory": usable_memory(),
        "used_memory": min(used, usable_memory()),
        "gpus": gpu_use(),
    }


def _use_of_visible_processes() -> tuple[float, int]:
    list(psutil.process_iter(["cpu_percent"]))  # Each later reading is of the time since this one.
    time.sleep(_SECONDS)
    readings = [it.info for it in psutil.process_iter(["cpu_percent", "memory_info"])]
    busy = sum(it["cpu_percent"] or 0 for it in readings) / 100
    return busy, sum(it["memory_info"].rss for it in readings if it["memory_info"])
