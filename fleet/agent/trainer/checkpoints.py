"""The checkpoint from which a run resumes: every model, the lessons and self-play, as one."""

from __future__ import annotations

import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Callable

from fleet.agent.job import DISK_FULL, FREE_DISK, RESUME, Job, TrainerStart
from fleet.agent.publishing import publishing
from fleet.agent.run_folder import SAVE_REQUEST, RunFolder, is_disk_full, read_json, write_json
from fleet.agent.trainer import self_play
from fleet.agent.trainer.fit import Fit
from fleet.agent.trainer.kept_models import KeptModels
from fleet.agent.trainer.lessons import old_curricula
from fleet.agent.trainer.loading import check_when_loaded
from fleet.agent.trainer.mismatches import Mismatches
from fleet.agent.trainer.models import TensorFlowModel, TorchModel, model_of
from fleet.agent.trainer.progress import Progress
from fleet.agent.trainer.threads import TrainerThreads

# The methods by which a trainer of one release or another writes its model.
_STOCK_SAVES = ("_checkpoint", "save_model", "export_model")


class Checkpoints:
    def __init__(self, job: Job, start: TrainerStart, progress: Progress) -> None:
        self.threads = TrainerThreads()
        self._job = job
        self._again = start.again
        self._progress = progress
        self._folder = RunFolder(Path(start.run_folder).resolve())
        state = read_json(self._folder.resume_state)
        self.resuming = job.resume or state.get("launch") == job.launch
        self._state = state if self.resuming else {}
        self._state.setdefault("behaviors", {})
        self._models: dict[str, TorchModel | TensorFlowModel] = {}
        self._mismatches = Mismatches(job, self._folder, progress)
        # For each behaviour that resumes, what could not be loaded.
        self._resumed: dict[str, list[str]] = {}
        self._loaded_steps: dict[str, int] = {}
        self._holding_nan: set[str] = set()
        # Only a trainer that has loaded its model may overwrite it.
        self._ready: dict[str, Any] = {}
        self._due_at = time.monotonic() + job.checkpoint_seconds
        self.kept = KeptModels(self._folder, progress)
        self._request = self._folder.path / SAVE_REQUEST

    def look_for_request(self) -> None:
        """`fleet export` leaves one, and waits until it is gone."""
        if self._request.exists():
            self.ask()

    def ask(self) -> None:
        """For one as soon as the trainers are between updates."""
        self._due_at = 0.0

    def prepare(self, name: str, trainer: Any) -> None:
        """Each behaviour resumes if it has a checkpoint, and otherwise starts as it first would."""
        model = self._models[name] = model_of(trainer)
        is_ours = self._job.resume or name in self._state["behaviors"]
        if is_ours and (model.folder / model.CHECKPOINT).is_file():
            self._resumed[name] = []
            check_when_loaded(model, partial(self._judge, name))
        elif self._job.resume and model.exports:
            self._mismatches.meet(name, f"{model.CHECKPOINT} is missing")
            self.kept.forget(name)
        model.set_resuming(name in self._resumed)
        if not self._job.inference:
            self._consider_before_updates(name, trainer)
        if model.saves_replay_buffer:
            model.learner.save_replay_buffer = self.ask
        for method in (it for it in _STOCK_SAVES if hasattr(model.learner, it)):
            setattr(
                model.learner, method, partial(self._guard, name, getattr(model.learner, method))
            )

    def _consider_before_updates(self, name: str, trainer: Any) -> None:
        learner = self._models[name].learner
        update = learner._update_policy

        def considered_update() -> Any:
            self.kept.consider(name, trainer)
            return update()

        learner._update_policy = considered_update

    def _judge(self, name: str, fit: Fit) -> None:
        if fit.changes:
            self._mismatches.meet(name, f"its {' and '.join(fit.changes)} changed")
            self.kept.forget(name)
        lost = ["a part of its policy"] if fit.changes else []
        self._resumed[name] = list(dict.fromkeys([*self._resumed[name], *lost, *fit.lost]))

    def _guard(self, name: str, stock_save: Callable[..., Any], *arguments: Any) -> Any:
        if not self._may_save(name):
            return None
        step = int(self._ready[name].get_step)
        if step == self._loaded_steps.get(name) and self._models[name].is_exported_at(step):
            return None  # Saving it again would only evict an older numbered checkpoint.
        return stock_save(*arguments)

    def _may_save(self, name: str) -> bool:
        if self._job.inference or name not in self._ready or name in self._holding_nan:
            return False
        if not self._models[name].is_finite():
            self._holding_nan.add(name)
            self._progress.event(
                "checkpoint_failed", text=f"the model of {name} holds NaN or overflows"
            )
            self._progress.fail(
                f"The model of {name} holds NaN or overflows, so it was not saved.",
                "Lower the learning rate, or keep rewards and observations near 1. " + RESUME,
            )
        return name not in self._holding_nan

    def fail_to_write(self, error: OSError) -> None:
        self._progress.event("checkpoint_failed", text=str(error.strerror or error))
        if is_disk_full(error):
            self._progress.fail(DISK_FULL, FREE_DISK)
        else:
            self._progress.fail(f"The model could not be written: {error}.", RESUME)

    def restore_lessons(self, controller: Any) -> None:
        """Before 0.18, stock keeps no record of them."""
        if self._again or not any(word.startswith("--lesson=") for word in self._job.arguments):
            for name, curriculum in old_curricula(controller).items():
                curriculum.lesson_num = self._state.get("lessons", {}).get(
                    name, curriculum.lesson_num
                )

    def welcome(self, trainers: dict[str, Any]) -> None:
        """Takes in the trainers that have just been given their policies."""
        for name in trainers.keys() - self._ready.keys():
            trainer = self._ready[name] = trainers[name]
            if name in self._resumed or self._again:
                lost = self._restore(name, trainer) if name in self._resumed else []
                step = int(trainer.get_step)
                self._progress.event("training_resumed", behavior=name, step=step, lost=lost)
                if name in self._resumed:
                    self._loaded_steps[name] = step
                goal = int(trainer.get_max_steps)
                if step >= goal and not (self._again or self._job.inference):
                    self._progress.event("already_at_max_steps", behavior=name, max_steps=goal)

    def save_if_due(self, controller: Any) -> None:
        try:
            if time.monotonic() >= self._due_at:
                self.save(controller)
            elif self.kept.is_write_due:
                with self.threads.held():
                    self.kept.write_best()
        except OSError as error:
            if is_disk_full(error):
                self.fail_to_write(error)
            else:  # The next one may well succeed.
                self._progress.event("checkpoint_failed", text=str(error.strerror or error))

    def save(self, controller: Any, *, is_last: bool = False) -> None:
        try:
            if self._ready and controller.train_model:
                with self.threads.held():
                    self._publish(controller, is_last)
        finally:
            self._due_at = time.monotonic() + self._job.checkpoint_seconds
            with suppress(OSError):
                self._request.unlink()

    def _publish(self, controller: Any, is_last: bool) -> None:
        trained = {
            name: trainer
            for name, trainer in self._ready.items()
            if trainer.get_step != self._loaded_steps.get(name) and self._may_save(name)
        }
        for name, trainer in trained.items() if is_last else []:
            self.kept.consider(name, trainer, is_last=True)
        if not trained:
            if is_last and self.kept.has_unwritten:  # A model that has diverged had a best.
                self.kept.write_best()
            return
        behaviors = dict(self._state["behaviors"])
        with publishing(self._folder) as path:
            draft = RunFolder(path)
            for name, trainer in trained.items():
                behaviors[name] = self._write(name, trainer, draft)
            lessons = {name: it.lesson_num for name, it in old_curricula(controller).items()}
            state = {"launch": self._job.launch, "behaviors": behaviors, "lessons": lessons}
            draft.resume_state.parent.mkdir(parents=True, exist_ok=True)
            write_json(draft.resume_state, state)
            _write_status(self._ready, path / "run_logs")
            kept = self.kept.add_to(path, trained)
        self.kept.published(kept)
        self._state = state
        steps = {name: behavior["step"] for name, behavior in behaviors.items()}
        self._progress.event("checkpoint_saved", steps=steps)

    def _write(self, name: str, trainer: Any, draft: RunFolder) -> dict[str, Any]:
        model = self._models[name]
        folder = draft.path / model.folder.resolve().relative_to(self._folder.path)
        folder.mkdir(parents=True, exist_ok=True)
        model.write(folder)
        model.write_replay_buffer(folder)
        entry: dict[str, Any] = {"step": int(trainer.get_step)}
        if self_play.is_self_play(trainer):
            entry["self_play"] = self_play.save(trainer, draft.opponents(name))
        return entry

    def _restore(self, name: str, trainer: Any) -> list[str]:
        """Returns what could not be."""
        lost = list(self._resumed[name])
        if self._models[name].saves_replay_buffer is False:
            lost.append("its replay buffer")
        if self_play.is_self_play(trainer):
            saved = self._state["behaviors"].get(name, {})
            # The steps differ if mlagents-learn itself has trained on since.
            if "self_play" not in saved or saved["step"] != trainer.get_step:
                lost.append("its past opponents and their ELOs")
            else:
                with self.threads.held():
                    weights = self._folder.opponents(name)
                    if not self_play.restore(trainer, saved["self_play"], weights):
                        lost.append("its past opponents")
        return lost


def _write_status(trainers: dict[str, Any], run_logs: Path) -> None:
    """Stock's own record of the lessons and the ELO, in the releases that have one."""
    module = sys.modules.get("mlagents.trainers.training_status")
    if module is not None:
        status, elo = module.GlobalTrainingStatus, getattr(module.StatusType, "ELO", None)
        for name, trainer in trainers.items():
            if elo and self_play.is_self_play(trainer):
                status.set_parameter_state(name, elo, trainer.current_elo)
        run_logs.mkdir(exist_ok=True)
        status.save_state(str(run_logs / "training_status.json"))
