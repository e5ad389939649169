"""What the supervisor is told about its run."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

JOB_FILE = "job.json"
# Builds travel as lists of files, so this file stands for a folder that has none.
EMPTY_FOLDER_MARK = ".fleet-empty"
# Names the folder of an Xvfb that is not the system's.
GRAPHICS_VARIABLE = "FLEET_GRAPHICS"
SYSTEMD_CORES = "/var/lib/systemd/coredump"
# The exit code of the supervisor for each state in which a run can end.
EXIT_CODES = {"finished": 0, "failed": 1, "refused": 2, "stopped": 4}
# How long a trainer that was asked to stop may take over its last update and its save.
SAVE_SECONDS = 600
MOST_WARDEN_RESTARTS = 20
# How many player seeds a run has when it must share none with another.
SEED_BLOCK = 1 << 14


@dataclass(frozen=True)
class Job:
    run_id: str
    # Tells this start of the run from earlier ones in the same folder.
    launch: str
    arguments: list[str]
    # Where the trainer expects its folders, and where in the run folder each really is.
    links: dict[str, str]
    # For configuration.yaml: the user's own values of the settings and paths that Fleet changed.
    original_settings: dict[str, dict[str, Any]]
    original_paths: dict[str, str]
    may_exist: bool
    num_envs: int
    graphics: str
    # The start of that block, or None for mlagents-learn's own seeds.
    first_player_seed: int | None
    start_timeout: float
    hang_timeout: float
    # As in mlagents-learn, -1 means no limit.
    max_lifetime_restarts: int
    restarts_rate_limit_n: int
    restarts_rate_limit_period_s: int
    game_files_bytes: int
    # Copied into run.json.
    about: dict[str, Any]

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"

    @classmethod
    def load(cls, inputs: Path) -> Job:
        return cls(**json.loads((inputs / JOB_FILE).read_bytes()))
