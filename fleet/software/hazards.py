"""What is known to break training, of versions and of a machine."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from fleet.common.versions import version_key


@cache
def _hazards(mlagents: str | None) -> list[dict[str, Any]]:
    listed = yaml.safe_load(Path(__file__).with_name("hazards.yaml").read_bytes())

    def concerns(first: str, end: str) -> bool:
        return version_key(first) <= version_key(mlagents or "") < version_key(end)

    return [it for it in listed if "mlagents" not in it or concerns(*it["mlagents"])]


def version_hazard(name: str, version: str | None, mlagents: str | None) -> str | None:
    key = version_key(version or "")
    for it in _hazards(mlagents):
        is_hit = key >= version_key(it["at"]) if "at" in it else key < version_key(it["below"])
        if key and it["name"] == name and is_hit:
            return str(it["reason"])
    return None


def safe_ranges(mlagents: str) -> list[str]:
    return [f"{it['name']}<{it['at']}" for it in _hazards(mlagents) if it["name"] != "python"]


def cpu_hazard(cpu: Mapping[str, Any]) -> str | None:
    online, highest = cpu.get("online"), cpu.get("highest_id")
    if not isinstance(online, int) or not isinstance(highest, int) or highest < online:
        return None
    return (
        f"processes may run on CPU {highest} while {online} are online. The player's gRPC 1.10 "
        "then writes past its array of CPUs, and may abort as it starts"
    )
