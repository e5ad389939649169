"""Reads the facts of this machine that no runtime tells."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from fleet.agent.capture.machine import cpu_layout
from fleet.software.hazards import cpu_hazard


def core_pattern() -> str | None:
    with suppress(OSError):
        return Path("/proc/sys/kernel/core_pattern").read_text(errors="replace").strip()
    return None


def odd_cpu_ids() -> str | None:
    return cpu_hazard(cpu_layout())


def free_disk(folder: Path) -> int | None:
    """Where the folder is, or would be made."""
    with suppress(OSError, StopIteration):
        return shutil.disk_usage(next(filter(os.path.exists, [folder, *folder.parents]))).free
    return None
