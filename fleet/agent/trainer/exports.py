"""Makes a model for Unity mid-training, and leaves the training exactly as it was."""

from __future__ import annotations

import inspect
import logging
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fleet.agent.trainer.models import EXPORTS, TensorFlowModel, TorchModel


class Snapshot:
    """A behaviour's model at one moment, held in memory."""

    def __init__(self, name: str, model: TorchModel | TensorFlowModel) -> None:
        self._name, self._model = name, model
        if isinstance(model, TorchModel):
            self._files = {f"{name}/{model.CHECKPOINT}": model.checkpoint_bytes()}
            self._weights = _copied_weights(model.actor)
        else:
            with tempfile.TemporaryDirectory() as scratch:
                export(name, model, Path(scratch))
                Path(scratch, name).mkdir(exist_ok=True)
                model.write(Path(scratch, name))
                paths = (it for it in Path(scratch).rglob("*") if it.is_file())
                self._files = {str(it.relative_to(scratch)): it.read_bytes() for it in paths}

    def write(self, folder: Path) -> Path:
        """Writes the checkpoint and the model for Unity. Returns the path of the model."""
        (folder / self._name).mkdir(parents=True, exist_ok=True)
        for name, content in self._files.items():
            (folder / name).write_bytes(content)
        if isinstance(self._model, TorchModel):
            with _holding(self._model.actor, self._weights):
                return export(self._name, self._model, folder)
        return _exported(folder / self._name)


def export(name: str, model: TorchModel | TensorFlowModel, folder: Path) -> Path:
    """Writes the present weights. Returns the file's path."""
    folder.mkdir(parents=True, exist_ok=True)
    logging.disable(logging.INFO)  # ML-Agents would announce a path that is only a draft's.
    try:
        if isinstance(model, TorchModel):
            _export_torch(name, model, folder / name)
        else:
            _export_tensorflow(name, model, folder)
    finally:
        logging.disable(logging.NOTSET)
    return _exported(folder / name)


def _exported(stem: Path) -> Path:
    paths = [Path(f"{stem}{suffix}") for suffix in EXPORTS]
    return next((it for it in paths if it.is_file()), paths[0])


def _export_torch(name: str, model: TorchModel, stem: Path) -> None:
    """Exporting runs the policy once, which draws random numbers."""
    devices = {it.device.index for it in model.actor.parameters() if it.is_cuda}
    with sys.modules["torch"].random.fork_rng(devices=list(devices)):
        model.learner.model_saver.export(str(stem), name)


def _export_tensorflow(name: str, model: TensorFlowModel, folder: Path) -> None:
    """Each generation of ML-Agents calls it differently. All need a folder for a frozen graph."""
    saver, policy = getattr(model.learner, "model_saver", None), model.learner.policy
    with tempfile.TemporaryDirectory() as scratch:
        stem = f"{scratch}/{name}"
        Path(stem).mkdir()
        if saver:  # From 0.20.
            model.folder.mkdir(parents=True, exist_ok=True)
            saver.export(stem, name)
        else:
            module = sys.modules["mlagents.model_serialization"]
            takes_path = (
                "output_filepath" in inspect.getfullargspec(module.export_policy_model).args
            )
            settings = module.SerializationSettings(stem, name)
            first = [stem] if takes_path else []
            module.export_policy_model(*first, settings, policy.graph, policy.sess)
        made = _exported(Path(stem))
        (folder / made.name).write_bytes(made.read_bytes())


def _copied_weights(network: Any) -> dict[str, Any]:
    return {name: tensor.clone() for name, tensor in network.state_dict().items()}


@contextmanager
def _holding(network: Any, weights: dict[str, Any]) -> Iterator[None]:
    present = _copied_weights(network)
    network.load_state_dict(weights)
    try:
        yield
    finally:
        network.load_state_dict(present)
