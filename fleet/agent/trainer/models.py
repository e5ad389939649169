"""Saves and loads one behaviour's model, whether the release uses torch or TensorFlow."""

from __future__ import annotations

import filecmp
import io
import sys
from pathlib import Path
from typing import Any

import numpy

REPLAY_BUFFER = "last_replay_buffer.hdf5"
EXPORTS = (".onnx", ".nn")
# Three layers of larger weights overflow float32, so their outputs are infinite or NaN.
_LARGEST_WEIGHT = 1e13


def tensorflow() -> Any:
    """The TensorFlow module that mlagents has loaded, or None."""
    return getattr(sys.modules.get("mlagents.tf_utils"), "tf", None)


def model_of(trainer: Any) -> TorchModel | TensorFlowModel:
    learner = getattr(trainer, "trainer", trainer)  # Self-play wraps the trainer that learns.
    is_torch = hasattr(getattr(learner, "model_saver", None), "modules")
    return TorchModel(learner) if is_torch else TensorFlowModel(learner)


class _Model:
    def __init__(self, learner: Any) -> None:
        self.learner = learner

    @property
    def saves_replay_buffer(self) -> bool | None:
        """None for a trainer that has no such buffer."""
        return getattr(self.learner, "checkpoint_replay_buffer", None)

    @property
    def folder(self) -> Path:
        old = getattr(self.learner, "trainer_parameters", None)  # 0.16
        return Path(old["model_path"] if old else self.learner.artifact_path)

    @property
    def exports(self) -> list[Path]:
        """The models for Unity that the last training left."""
        paths = (Path(f"{self.folder}{suffix}") for suffix in EXPORTS)
        return [path for path in paths if path.is_file()]

    def is_exported_at(self, step: int) -> bool:
        numbered = self.folder / f"{self.folder.name}-{step}"
        pairs = [(it, Path(f"{numbered}{it.suffix}")) for it in self.exports]
        return any(own.is_file() and filecmp.cmp(it, own, shallow=False) for it, own in pairs)

    def set_resuming(self, resuming: bool) -> None:
        """On resume, drops the initial model: ML-Agents would load it over the checkpoint."""
        learner = self.learner
        learner.load = resuming
        if hasattr(learner, "model_saver"):  # From 0.20.
            learner.model_saver.load = resuming
            if resuming:
                learner.model_saver.initialize_path = None
        elif resuming and hasattr(learner, "trainer_parameters"):
            learner.trainer_parameters.pop("init_path", None)
        elif resuming:
            learner.trainer_settings.init_path = None

    def write_replay_buffer(self, folder: Path) -> None:
        if self.saves_replay_buffer:
            with (folder / REPLAY_BUFFER).open("wb") as file:
                self.learner.update_buffer.save_to_file(file)


class TorchModel(_Model):
    CHECKPOINT = "checkpoint.pt"

    def is_finite(self) -> bool:
        torch = sys.modules["torch"]
        modules = self.learner.model_saver.modules.values()
        networks = [it for it in modules if isinstance(it, torch.nn.Module)]
        weights = [tensor.detach() for it in networks for tensor in it.parameters()]
        buffers = [tensor for it in networks for tensor in it.buffers()]
        is_bounded = all(bool((it.float().abs() < _LARGEST_WEIGHT).all()) for it in weights)
        return is_bounded and all(bool(torch.isfinite(it).all()) for it in buffers)

    @property
    def actor(self) -> Any:
        """The network that is exported."""
        return self.learner.model_saver.modules["Policy"]

    def checkpoint_bytes(self) -> bytes:
        modules = self.learner.model_saver.modules
        return torch_bytes({name: it.state_dict() for name, it in modules.items()})

    def write(self, folder: Path) -> None:
        (folder / self.CHECKPOINT).write_bytes(self.checkpoint_bytes())


class TensorFlowModel(_Model):
    CHECKPOINT = "checkpoint"
    LATEST = "model-latest.ckpt"
    _saver: Any = None

    def is_finite(self) -> bool:
        policy = self.learner.policy
        weights = policy.sess.run(policy.graph.get_collection("trainable_variables"))
        is_bounded = all((numpy.abs(it) < _LARGEST_WEIGHT).all() for it in weights)
        return is_bounded and all(numpy.isfinite(it).all() for it in policy.get_weights())

    def write(self, folder: Path) -> None:
        """Uses a separate saver, since ML-Agents' own would delete the user's older checkpoints."""
        policy = self.learner.policy
        with policy.graph.as_default():
            self._saver = self._saver or tensorflow().train.Saver(
                max_to_keep=0, save_relative_paths=True
            )
            self._saver.save(policy.sess, str(folder / self.LATEST), write_meta_graph=False)


def torch_bytes(content: Any, **options: Any) -> bytes:
    """Serialises in memory, since torch.save to a file reports a full disk as an obscure error."""
    buffer = io.BytesIO()
    sys.modules["torch"].save(content, buffer, **options)
    return buffer.getvalue()
