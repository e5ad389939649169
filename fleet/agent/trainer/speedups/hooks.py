"""Chooses the levers that are exact for this run, and installs them."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import Any, Callable

from mlagents import trainers
from mlagents.trainers import learn

from fleet.agent.job import Job
from fleet.agent.trainer.speedups.account import Lever, Report, announce
from fleet.agent.trainer.speedups.choosing import GRAPHS, Setup, reasons_against


def install(job: Job, report: Report, beat: Callable[[], None]) -> None:
    """The choice waits for the settings. It is made before the workers are forked."""
    run_training = learn.run_training

    def quick_training(seed: int, options: Any, *more: Any) -> None:
        reasons = reasons_against(_setup(job, options))
        used = [name for name, reason in reasons.items() if reason is None]
        for name in used:
            module = import_module(f"{__package__}.{name.replace(' ', '_')}")
            needs = [Lever(name, report)] if name in GRAPHS else []
            module.install(*([beat] if name == "minibatches" else needs))
        announce(used, {name: reason for name, reason in reasons.items() if reason}, report)
        run_training(seed, options, *more)

    learn.run_training = quick_training


def _setup(job: Job, options: Any) -> Setup:
    """Older releases have other settings, which are not read."""
    torch: Any = sys.modules.get("torch")
    known = Setup(job.speedups_off, trainers.__version__, getattr(torch, "__version__", ""))
    if not known.is_known_release:
        return known
    from mlagents.trainers.settings import TrainerSettings

    # The defaults serve each behaviour that the config does not name.
    behaviors = [*options.behaviors.values(), TrainerSettings.default_override]
    behaviors = [it for it in behaviors if it is not None]
    device = options.torch_settings.device or ("cuda" if torch.cuda.is_available() else "cpu")
    return known._replace(
        device=torch.device(device).type,
        is_threaded=any(it.threaded for it in behaviors),
        has_plugin=any(_is_plugin(it.trainer_type) for it in behaviors),
    )


def _is_plugin(trainer_type: Any) -> bool:
    """Trainers can be plugins from 0.30."""
    registered = getattr(sys.modules.get("mlagents.plugins"), "all_trainer_types", None)
    if not registered:
        return False
    return not registered[trainer_type].__module__.startswith("mlagents.trainers.")
