"""The state of a run, as its folder tells it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fleet.agent.job import EXIT_CODES
from fleet.agent.run_folder import FORMAT, RunFolder, read_json
from fleet.errors import InputError

ACTIVE_STATES = ("running", "stopping")


@dataclass(frozen=True)
class Status:
    folder: RunFolder
    record: dict[str, Any]
    progress: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "Status":
        folder = RunFolder(path)
        record, progress = read_json(folder.record), read_json(folder.progress)
        if record.get("format", FORMAT) != FORMAT:
            raise InputError(
                f"The run in {path} was made by a newer Fleet.", "Upgrade mlagents-fleet."
            )
        return cls(
            folder, record, progress if progress.get("launch") == record.get("launch") else {}
        )

    @classmethod
    def unknown(cls, path: Path) -> "Status":
        return cls(RunFolder(path), {}, {})

    @property
    def run_id(self) -> str:
        return str(self.record.get("run_id", self.folder.path.name))

    @property
    def state(self) -> str:
        return str(self.record.get("state", "unknown"))

    @property
    def active(self) -> bool:
        return self.state in ACTIVE_STATES

    @property
    def exit_code(self) -> int:
        return EXIT_CODES.get(self.state, EXIT_CODES["failed"])

    @property
    def behaviors(self) -> list[dict[str, Any]]:
        return list(self.progress.get("behaviors", []))

    @property
    def envs(self) -> list[dict[str, Any]]:
        envs = list(self.progress.get("envs", []))
        # A supervisor that was killed could not say that its players were gone.
        gone = () if self.active else ("running", "starting", "restarting", "waiting")
        return [{**env, "state": "closed"} if env["state"] in gone else env for env in envs]

    def cores(self) -> list[Path]:
        return sorted(self.folder.own.glob("envs/*/*/core.zst"))

    def as_json(self) -> dict[str, Any]:
        plan = self.record.get("plan", {})
        return {
            "run_id": self.run_id,
            "state": self.state,
            "folder": str(self.folder.path),
            **{key: plan.get(key) for key in ("release", "runtime")},
            **{key: self.record.get(key) for key in ("started", "ended", "cause", "fix")},
            "behaviors": self.behaviors,
            "envs": self.envs,
            "models": [str(path) for path in self.folder.models()],
            "cores": [str(path) for path in self.cores()],
        }
