"""The run-time changes to ML-Agents that keep it from leaving half of a file in a model's place."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from mlagents.trainers import learn

from fleet.agent.publishing import flush
from fleet.agent.trainer.checkpoints import Checkpoints
from fleet.agent.trainer.models import EXPORTS, TensorFlowModel, TorchModel, tensorflow, torch_bytes


def install(checkpoints: Checkpoints) -> None:
    _export_whole(shutil, "copyfile", 1, checkpoints)
    if "torch" in sys.modules:
        _divert_torch_saves(checkpoints)
        _export_whole(sys.modules["torch"].onnx, "export", 2, checkpoints)
    if hasattr(tensorflow(), "train"):
        _follow_tensorflow_saves(checkpoints)
    for name in [it for it in sys.modules if it.endswith(".tensorflow_to_barracuda")]:
        _export_whole(sys.modules[name], "convert", 1, checkpoints)
    if hasattr(learn, "write_training_status"):
        learn.write_training_status = lambda _: None  # The last checkpoint has just written it.


@contextmanager
def _replacing(target: str, checkpoints: Checkpoints) -> Iterator[Path]:
    """Yields a draft, which takes the target's place once it is whole."""
    draft = Path(f"{target}.part")
    try:
        yield draft
        flush(draft)
        draft.replace(target)
    except OSError as error:
        checkpoints.fail_to_write(error)  # Stock passes over some of these in silence.
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def _export_whole(module: Any, name: str, position: int, checkpoints: Checkpoints) -> None:
    """`position` is that of the argument which names the file to write."""
    export = getattr(module, name)

    def whole_export(*arguments: Any, **named: Any) -> Any:
        target = arguments[position] if len(arguments) > position else None
        has_source = module is not shutil or not target or os.path.exists(arguments[0])
        if not (isinstance(target, str) and target.endswith(EXPORTS) and has_source):
            return export(*arguments, **named)
        with _replacing(target, checkpoints) as draft:
            export(*arguments[:position], str(draft), *arguments[position + 1 :], **named)
        return target

    setattr(module, name, whole_export)


def _divert_torch_saves(checkpoints: Checkpoints) -> None:
    """Stock overwrites checkpoint.pt and the status in place, and each at its own time."""
    torch: Any = sys.modules["torch"]
    save = torch.save

    def whole_save(content: Any, target: Any, *more: Any, **named: Any) -> None:
        if more or not isinstance(target, str):
            save(content, target, *more, **named)
        elif os.path.basename(target) == TorchModel.CHECKPOINT:
            checkpoints.ask()
        else:
            with _replacing(target, checkpoints) as draft:
                draft.write_bytes(torch_bytes(content, **named))

    torch.save = whole_save


def _follow_tensorflow_saves(checkpoints: Checkpoints) -> None:
    saver = tensorflow().train.Saver
    save = saver.save

    def followed_save(own: Any, session: Any, path: str, **named: Any) -> Any:
        if os.path.basename(path) != TensorFlowModel.LATEST:
            checkpoints.ask()
        return save(own, session, path, **named)

    saver.save = followed_save
