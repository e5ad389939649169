"""Saves and loads one behaviour's model, whether the release uses torch or TensorFlow."""

from __future__ import annotations

import math
import sys
from pathlib import Path
from typing import Any

REPLAY_BUFFER = "last_replay_buffer.hdf5"


def model_of(trainer: Any) -> TorchModel | TensorFlowModel:
    learner = getattr(trainer, "trainer", trainer)  # Self-play wraps the trainer that learns.
    return TorchModel(learner) if "torch" in sys.modules else TensorFlowModel(learner)


class _Model:
    def __init__(self, learner: Any) -> None:
        self.learner = learner

    @property
    def saves_replay_buffer(self) -> bool | None:
        """None for a trainer that has no such buffer."""
        return getattr(self.learner, "checkpoint_replay_buffer", None)

    def write_replay_buffer(self, folder: Path) -> None:
        if self.saves_replay_buffer:
            with (folder / REPLAY_BUFFER).open("wb") as file:
                self.learner.update_buffer.save_to_file(file)


class TorchModel(_Model):
    CHECKPOINT = "checkpoint.pt"

    @property
    def folder(self) -> Path:
        return Path(self.learner.model_saver.model_path)

    def set_resuming(self, resuming: bool) -> None:
        """With both set, stock would load the initial model and lose the training."""
        saver = self.learner.model_saver
        self.learner.load = saver.load = resuming
        if resuming:
            saver.initialize_path = None

    def is_finite(self) -> bool:
        weights = self.learner.model_saver.modules["Policy"].parameters()
        return all(bool(sys.modules["torch"].isfinite(it).all()) for it in weights)

    def write(self, folder: Path) -> None:
        modules = self.learner.model_saver.modules
        with (folder / self.CHECKPOINT).open("wb") as file:
            sys.modules["torch"].save({name: it.state_dict() for name, it in modules.items()}, file)


class TensorFlowModel(_Model):
    CHECKPOINT = "checkpoint"
    _saver: Any = None

    @property
    def folder(self) -> Path:
        return Path(self.learner.trainer_parameters["model_path"])

    def set_resuming(self, resuming: bool) -> None:
        self.learner.load = resuming
        if resuming:
            self.learner.trainer_parameters.pop("init_path", None)

    def is_finite(self) -> bool:
        return all(math.isfinite(it.sum()) for it in self.learner.policy.get_weights())

    def write(self, folder: Path) -> None:
        """With a saver of its own, since stock's would evict the user's checkpoints."""
        policy = self.learner.policy
        with policy.graph.as_default():
            self._saver = self._saver or type(policy.saver)(max_to_keep=0, save_relative_paths=True)
            self._saver.save(policy.sess, str(folder / "model-latest.ckpt"), write_meta_graph=False)
