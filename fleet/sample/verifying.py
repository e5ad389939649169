"""Proves a lock: it trains the sample through a crash, resumes, and saves a sound model."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

from fleet.releases.catalogue import find_release
from fleet.releases.locks import Lock
from fleet.sample.build import CONFIG, write_sample
from fleet.sample.models import model_problem

_STEPS = 3000
_CRASH = ["--fault", "segfault", "--fault-seed", "1", "--fault-step", "30"]


def verify(lock: Lock, options: list[str]) -> str | None:
    """What went wrong, if anything did. `options` are for `fleet train`."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_sample(folder / "build", find_release(lock.mlagents))
        words = [f"--release={lock.mlagents}", f"--variant={lock.variant}", *options]
        try:
            return _problem(folder, words)
        finally:
            _fleet(folder, "rm", "--force", "verify")


def _problem(folder: Path, words: list[str]) -> str | None:
    rounds = [(_STEPS, ["--seed=1", "--env-args", *_CRASH]), (_STEPS + 500, ["--resume"])]
    reached = 0
    for steps, more in rounds:
        _write_config(folder, steps)
        job = [CONFIG, "--env=build", "--no-graphics", "--run-id=verify"]
        status = _fleet(folder, "train", *job, *words, *more, quiet=False)
        if status.get("state") != "finished":
            return str(status.get("cause") or status.get("error") or "the run did not finish")
        if not reached and not status["crashes"]:
            return "the player's crash was not noticed"
        log = (folder / "results/verify/fleet/trainer.log").read_text("utf-8", "replace")
        if reached and f"Resuming training from step {reached}" not in log:
            return f"it did not resume from step {reached}"
        reached = status["behaviors"][0]["step"]
        if not status["models"]:
            return "no model was saved"
        if problem := model_problem(folder / "results/verify" / status["models"][0]):
            return f"a model was saved, but {problem}"
    return None


def _write_config(folder: Path, steps: int) -> None:
    config = yaml.safe_load((folder / "build" / CONFIG).read_text())
    behavior = config.get("default") or config["behaviors"]["BallBalance"]
    behavior.get("hyperparameters", behavior).update(batch_size=128, buffer_size=512)
    behavior.update(max_steps=steps, time_horizon=16)
    (folder / CONFIG).write_text(yaml.safe_dump(config))


def _fleet(folder: Path, verb: str, *words: str, quiet: bool = True) -> Any:
    command = [sys.executable, "-m", "fleet", verb, "--json", *words]
    errors = subprocess.DEVNULL if quiet else None
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=errors) as process:
        return json.loads(process.communicate()[0] or "{}")
