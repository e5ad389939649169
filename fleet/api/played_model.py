"""The model that `fleet eval` plays, and the flags and the config with which it was trained."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from fleet.agent.run_folder import BEST
from fleet.api.arguments import arguments_of, flags_beside, flags_of_folder
from fleet.api.exporting import await_save
from fleet.api.search import Search
from fleet.common.errors import InputError
from fleet.common.progress import Reporter
from fleet.common.yaml_files import read_mapping, read_value
from fleet.releases import options
from fleet.request.arguments import Arguments
from fleet.request.remembering import with_flags
from fleet.request.spec import RunSpec
from fleet.runs.copy_mark import refuse_incomplete
from fleet.runs.layouts import Layout
from fleet.runs.lookup import NoSuchRun
from fleet.runs.outcomes import STOCK_CONFIG
from fleet.settings.table import Settings

_CHECKPOINTS = ("*/checkpoint.pt", "*/checkpoint", "*/*.ckpt*")
_LESSONS = ("run_logs/training_status.json", "fleet/resume/state.json")
_ONLY_FOR_TRAINING = ("set", "seeds", "num_envs", "trainer_env", "stop_at_reward")


@dataclass(frozen=True)
class PlayedModel:
    run_id: str
    folder: Path
    # As run.json has it. Empty for a run of mlagents-learn.
    plan: dict[str, Any]

    @classmethod
    def find(cls, run_id: str, settings: Settings, reporter: Reporter) -> "PlayedModel":
        """One on a host is collected first."""
        with Search(settings, {}, reporter) as search:
            try:
                run = search.named(run_id)
                if not run.entry and (run.folder / STOCK_CONFIG).is_file() and not run.found():
                    return cls(run_id, run.folder, {})
            except NoSuchRun:
                if not (search.folder_of(run_id) / STOCK_CONFIG).is_file():
                    raise
                return cls(run_id, search.folder_of(run_id), {})
            await_save(run, reporter)
            plan = run.collect()[0].of_training.record.get("plan", {})
        refuse_incomplete(run.folder)
        if plan.get("command"):
            raise InputError(
                f"{run_id} was trained by your own code.",
                "Evaluate it with that, under `fleet run`.",
            )
        return cls(run_id, run.folder, plan)

    @property
    def num_envs(self) -> int:
        return int(self.plan.get("num_envs", 1))

    @property
    def build_hash(self) -> str | None:
        return self.plan.get("build_id", {}).get("sha256") or None

    def copy_to(self, results: Path, run_id: str, *, best: bool) -> None:
        """As a run that can be resumed."""
        layout, target = (
            Layout.of(self.run_id, self.plan.get("python_package", "1.0")),
            results / run_id,
        )
        source = self.folder / BEST if best else layout.behaviors_folder(self.folder)
        behaviors = replace(layout, run_id=run_id).behaviors_folder(target)
        copies = {
            it: behaviors / it.relative_to(source)
            for each in _CHECKPOINTS
            for it in source.glob(each)
        }
        if not copies:
            has_best = any((self.folder / BEST).glob("*"))
            raise InputError(
                f"{self.run_id} has no {'best model' if best else 'checkpoint'} to play.",
                "Add --best." if has_best else "`fleet status` says how far it has come.",
            )
        copies |= {self.folder / it: target / it for it in _LESSONS if (self.folder / it).is_file()}
        for path, copy in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)

    def arguments(self, spec: RunSpec, scratch: Path, for_video: dict[str, Any]) -> Arguments:
        """The run's own flags, under those for a video, under those of the spec."""
        now = arguments_of(spec).given
        earlier = dict(self.plan.get("given") or flags_of_folder(self.folder, self.plan))
        earlier = {k: v for k, v in earlier.items() if k not in _ONLY_FOR_TRAINING}
        earlier |= {"folder": earlier.get("folder", os.getcwd())}
        earlier |= {"release": self.plan["release"]} if self.plan else {}
        if os.path.isfile(self.plan.get("build", "")):
            earlier["env"] = self.plan["build"]
        if "env" in now:
            earlier.pop("player", None)
        if for_video:
            known = options.options_of(self.plan.get("python_package", "1.0.0"))
            trainer = {k: v for k, v in earlier.get("trainer", {}).items() if k != "no_graphics"}
            earlier["trainer"] = trainer | {k: v for k, v in for_video.items() if k in known}
            earlier["graphics"] = "gpu" if earlier.get("graphics") == "gpu" else "xvfb"
        earlier.pop("config", None)
        if config := self._config(has_graphics=bool(for_video)):
            (scratch / "trainer.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
            earlier["config"] = str(scratch / "trainer.yaml")
        return arguments_of(with_flags(spec, flags_beside(earlier, now)))

    def _config(self, *, has_graphics: bool) -> dict[Any, Any]:
        if "config" in self.plan:
            config = dict(read_value(self.plan["config"], f"The config of {self.run_id}"))
        else:
            config = read_mapping(self.folder / STOCK_CONFIG, "trainer config")
        config.pop("checkpoint_settings", None)
        if has_graphics:
            (config.get("engine_settings") or {}).pop("no_graphics", None)
        return config
