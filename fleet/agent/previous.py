"""Keeps a run's models and checkpoints in fleet/previous/ before a new training replaces them."""

from __future__ import annotations

import shutil
from pathlib import Path

from fleet.agent.job import WORK_FOLDER
from fleet.agent.run_folder import BEST, KEPT_MODELS, LATEST, RunFolder
from fleet.agent.scratch import remove_tree

_MODELS = ("*.onnx", "*.nn", "*/*.pt", "*/*.ckpt*", "models/**/*.ckpt*", f"{WORK_FOLDER}/*")
_KEPT = (BEST, LATEST, KEPT_MODELS)
_BESIDE_MODELS = (
    *("*/events.out.tfevents*", "summaries", "configuration.yaml"),
    *("run_logs/training_status.json", "fleet/resume", *_KEPT),
)


def has_models(folder: RunFolder) -> bool:
    return bool(_entries(folder, _MODELS))


def set_aside(folder: RunFolder) -> bool:
    """Moves them away, for a run that starts over. Returns whether there were any."""
    finish_setting_aside(folder)
    if not has_models(folder):
        # A run that never reached a checkpoint must not displace the generation before it.
        for name in _entries(folder, _KEPT):
            path = folder.path / name
            remove_tree(path) if path.is_dir() else path.unlink()
        return False
    _moving(folder).mkdir()
    finish_setting_aside(folder)
    return True


def finish_setting_aside(folder: RunFolder) -> None:
    """Completes a move that a kill interrupted."""
    moving = _moving(folder)
    if moving.is_dir():
        for name in _entries(folder, _MODELS + _BESIDE_MODELS):
            (moving / name).parent.mkdir(parents=True, exist_ok=True)
            (folder.path / name).rename(moving / name)
        _replace_previous(folder, moving)


def copy_aside(folder: RunFolder) -> None:
    """Copies them instead, for a run that resumes from a checkpoint that no longer fits."""
    draft = folder.own / ".copying"
    remove_tree(draft)
    try:
        for name in _entries(folder, _MODELS + _BESIDE_MODELS):
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            copy = shutil.copytree if (folder.path / name).is_dir() else shutil.copyfile
            copy(folder.path / name, draft / name)
        _replace_previous(folder, draft)
    finally:
        remove_tree(draft)


def _moving(folder: RunFolder) -> Path:
    return folder.own / ".moving"


def _replace_previous(folder: RunFolder, newer: Path) -> None:
    remove_tree(folder.previous)
    newer.rename(folder.previous)


def _entries(folder: RunFolder, patterns: tuple[str, ...]) -> list[str]:
    """The names that match. A behaviour's folder is taken whole; the user's own files are not."""
    names = set()
    for pattern in patterns:
        for path in folder.path.glob(pattern):
            is_exact = "*" not in pattern
            names.add(pattern if is_exact else path.relative_to(folder.path).parts[0])
    return sorted(names - {folder.own.name})
