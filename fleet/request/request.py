"""Everything that the user gave, once it has been read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fleet.builds.contents import BuildContents
from fleet.builds.facts import BuildFacts
from fleet.common.findings import Finding
from fleet.releases.catalogue import Release
from fleet.request.inputs import Inputs
from fleet.request.trainer_options import TrainerOptions
from fleet.runs.layouts import Layout
from fleet.settings.table import Settings
from fleet.software.overrides import Overrides


@dataclass(frozen=True)
class Evaluation:
    episodes: int
    # None keeps the run's last.
    lesson: int | None = None
    # The width and height, if a video is wanted.
    video: list[int] | None = None


@dataclass(frozen=True)
class Request:
    settings: Settings
    choices: TrainerOptions
    release: Release
    overrides: Overrides
    # None when only a release's software is wanted.
    executable: Path | None
    build: BuildContents
    facts: BuildFacts
    folder: Path
    layout: Layout
    # For the trainer, pointing into `inputs`.
    arguments: list[str]
    inputs: Inputs
    # The line of the config that asks for a trainer's thread, if one does.
    threaded_at: str | None
    findings: list[Finding]
    # The user's own trainer, in place of mlagents-learn, and the arguments that are for players.
    command: list[str] = field(default_factory=list)
    player_options: dict[str, Any] = field(default_factory=dict)
    # The trainer config after `--set`, with the user's own paths, as YAML.
    config: str = ""
    evaluation: Evaluation | None = None
    # The command's flags, as `remembering.py` keeps them.
    given: dict[str, Any] = field(default_factory=dict)
