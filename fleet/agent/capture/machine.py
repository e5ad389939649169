"""Describes the machine, as this process sees it."""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

KIND = "mlagents-fleet snapshot"
FORMAT = 1
# Any other variable may hold a secret.
_VARIABLES = ("CUDA_VISIBLE_DEVICES", "DISPLAY", "LD_PRELOAD", "OMP_NUM_THREADS")
_PROXIES = ("http_proxy", "https_proxy", "grpc_proxy")


def describe_machine() -> dict[str, Any]:
    release = dict(re.findall(r'^(\w+)="?([^"\n]*)', text_of("/etc/os-release"), re.M))
    memory = re.search(r"MemTotal: *(\d+)", text_of("/proc/meminfo"))
    cards = output_of("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader")
    capabilities = output_of("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
    return {
        "kind": KIND,
        "format": FORMAT,
        "captured": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "system": {
            "id": release.get("ID", platform.system().lower()),
            "version": release.get("VERSION_ID"),
            "name": release.get("PRETTY_NAME", platform.system()),
            "kernel": platform.release(),
            "machine": platform.machine(),
            "glibc": platform.libc_ver()[1] or None,
            "xvfb": bool(shutil.which("Xvfb")),
        },
        "cpu": cpu_layout(),
        "gpus": [
            {"name": name, "driver": driver, "capability": capability}
            for (name, driver), capability in zip(
                re.findall(r"^(.+), ([\d.]+)\s*$", cards, re.M),
                [*re.findall(r"^\d+\.\d", capabilities, re.M), *[None] * 64],
            )
        ],
        "limits": {"memory": int(memory[1]) << 10 if memory else None, **_limits()},
        "variables": {
            **{name: os.environ.get(name) for name in _VARIABLES},
            "proxy": any(it and name.lower() in _PROXIES for name, it in os.environ.items()),
        },
    }


def cpu_layout() -> dict[str, Any]:
    about = dict(re.findall(r"^(model name|flags)\s*: (.*)", text_of("/proc/cpuinfo"), re.M))
    online, allowed = os.cpu_count(), []
    if sys.platform == "linux":
        online, allowed = os.sysconf("SC_NPROCESSORS_ONLN"), sorted(os.sched_getaffinity(0))
    return {
        "model": about.get("model name"),
        "avx": "avx" in about["flags"].split() if "flags" in about else None,
        "online": online,
        "allowed": len(allowed) or None,
        "highest_id": allowed[-1] if allowed else None,
    }


def _limits() -> dict[str, Any]:
    soft = dict(re.findall(r"^Max (.+?)  +(\w+)", text_of("/proc/self/limits"), re.M))
    names = ("open files", "processes", "stack size", "core file size")
    found = {name.replace(" ", "_"): soft.get(name) for name in names}
    found["cgroup_cpu"] = text_of("/sys/fs/cgroup/cpu.max").strip() or None
    found["cgroup_memory"] = text_of("/sys/fs/cgroup/memory.max").strip() or None
    with suppress(OSError):
        found["shared_memory"] = shutil.disk_usage("/dev/shm").total
    return {name: int(str(it)) if str(it).isdigit() else it for name, it in found.items()}


def text_of(path: str | Path) -> str:
    with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        return file.read(1 << 22)
    return ""


def output_of(*command: str) -> str:
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
        return done.stdout.decode(errors="replace")
    return ""
