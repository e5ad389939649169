"""The evidence of a whole run: groups its crashes, and keeps it within its caps and the disk."""

from __future__ import annotations

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from fleet.agent.job import RESERVED_DISK
from fleet.agent.run_folder import CORE, LOGS, RunFolder, read_json, write_json

MOST_CORES = 50
MOST_LOG_BYTES = 2 << 30
# A checkpoint is written beside the last one, with its numbered copy and its export.
_CHECKPOINTS_RESERVED = 4


class Store:
    def __init__(self, folder: RunFolder, cores_per_signature: int) -> None:
        self._folder = folder
        self._cores_per_signature = cores_per_signature
        self._groups: dict[str, dict[str, Any]] = {}
        # Each attempt that has a core, with its signature, oldest first.
        self._cores: dict[Path, str] = {}
        self._reserve = RESERVED_DISK
        self.log_bytes = 0
        ended = {path.parent: read_json(path) for path in folder.own.glob("envs/*/*/exit.json")}
        for attempt in sorted(ended, key=lambda it: str(ended[it].get("ended"))):
            self.note(attempt, ended[attempt])
            for name in LOGS:
                with suppress(OSError):
                    self.log_bytes += (attempt / name).stat().st_size

    @property
    def groups(self) -> list[dict[str, Any]]:
        """The commonest first."""
        cores = list(self._cores.values())
        groups = [{**it, "cores": cores.count(it["signature"])} for it in self._groups.values()]
        return sorted(groups, key=lambda group: -int(group["count"]))

    @property
    def disk_is_short(self) -> bool:
        return shutil.disk_usage(self._folder.path).free < self._reserve

    @property
    def short_disk_note(self) -> str:
        return f"the disk has less than {self._reserve / (1 << 30):.3g} GiB free"

    def unwanted_cores(self) -> list[str]:
        return [signature for signature in self._groups if self.core_refusal(signature)]

    def core_refusal(self, signature: str | None) -> str | None:
        if list(self._cores.values()).count(str(signature)) >= self._cores_per_signature:
            return f"--keep-cores allows {self._cores_per_signature} of each signature"
        if len(self._cores) >= MOST_CORES:
            return f"the run has {MOST_CORES} cores"
        return None

    def note(self, attempt: Path, status: dict[str, Any]) -> None:
        signature = status.get("signature")
        if status.get("core") and (attempt / CORE).exists():
            self._cores[attempt] = str(signature)
        if signature:
            facts = {key: status.get(key) for key in ("signature", "fault", "top_frame", "method")}
            first = {"env": int(attempt.parent.name), "attempt": int(attempt.name)}
            self._groups.setdefault(signature, {**facts, **first, "count": 0})["count"] += 1

    def make_room(self) -> list[Path]:
        """Drops cores until checkpoints are safe, repeats first. Returns their attempts."""
        self._reserve = max(RESERVED_DISK, _CHECKPOINTS_RESERVED * self._checkpoint_bytes())
        dropped = []
        while self._cores and self.disk_is_short:
            signatures = list(self._cores.values())
            attempt = max(list(self._cores)[::-1], key=lambda it: signatures.count(self._cores[it]))
            del self._cores[attempt]
            dropped.append(attempt)
            with suppress(OSError):
                (attempt / CORE).unlink()
                note = {"core": False, "core_note": f"it was dropped: {self.short_disk_note}"}
                write_json(attempt / "exit.json", {**read_json(attempt / "exit.json"), **note})
        return dropped

    def _checkpoint_bytes(self) -> int:
        size = 0
        for pattern in ("*/checkpoint.pt", "*/*.hdf5", "models/**/*latest*", "models/**/*.hdf5"):
            with suppress(OSError):
                size += sum(path.stat().st_size for path in self._folder.path.glob(pattern))
        return size
