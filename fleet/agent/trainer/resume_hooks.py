"""The run-time changes to ML-Agents that let a run survive the death of its trainer."""

from __future__ import annotations

from typing import Any

from mlagents.trainers import learn
from mlagents.trainers.trainer_controller import TrainerController

from fleet.agent.job import Job
from fleet.agent.trainer.checkpoints import Checkpoints


def install(job: Job, checkpoints: Checkpoints) -> None:
    if checkpoints.resuming and not job.resume:
        _force_resume()
    _follow_trainers(checkpoints)


def _force_resume() -> None:
    run_training = learn.run_training

    def resumed_training(seed: int, options: Any, *more: Any) -> None:
        settings = getattr(options, "checkpoint_settings", None)
        if settings is None:  # 0.16
            options = options._replace(resume=True)
        else:
            settings.resume = True
            # ML-Agents skips this on resume, but a behaviour that was never saved needs it.
            if hasattr(learn, "setup_init_path") and settings.maybe_init_path:
                learn.setup_init_path(options.behaviors, settings.maybe_init_path)
        run_training(seed, options, *more)

    learn.run_training = resumed_training


def _follow_trainers(checkpoints: Checkpoints) -> None:
    generate = learn.TrainerFactory.generate
    create = TrainerController._create_trainers_and_managers

    def prepared_generate(factory: Any, name: str) -> Any:
        trainer = generate(factory, name)
        checkpoints.prepare(name, trainer)
        if trainer.threaded:
            checkpoints.threads.watch(trainer)
        return trainer

    def welcoming_create(controller: Any, manager: Any, behavior_ids: set[str]) -> None:
        create(controller, manager, behavior_ids)
        if behavior_ids:
            checkpoints.welcome(controller.trainers)

    learn.TrainerFactory.generate = prepared_generate
    TrainerController._create_trainers_and_managers = welcoming_create
