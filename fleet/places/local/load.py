"""Measures how busy this machine is, with all of its programs."""

from typing import Any

import psutil

from fleet.agent.usage import gpu_use

_SECONDS = 0.3


def machine_load() -> dict[str, Any]:
    memory, cpus = psutil.virtual_memory(), psutil.cpu_count() or 1
    return {
        "cpus": cpus,
        "busy_cpus": round(psutil.cpu_percent(_SECONDS) / 100 * cpus, 2),
        "memory": memory.total,
        "used_memory": memory.total - memory.available,
        "gpus": gpu_use(),
    }
