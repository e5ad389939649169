"""Replaces several files of a run folder at once: after a kill, all are old or all are new."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fleet.agent.previous import finish_setting_aside
from fleet.agent.run_folder import RunFolder


@contextmanager
def publishing(folder: RunFolder) -> Iterator[Path]:
    """Yields a draft of the run folder, in which to write the files that are to change."""
    finish_publishing(folder)
    draft = folder.own / ".draft"
    draft.mkdir()
    try:
        yield draft
        for path in [*draft.rglob("*"), draft]:
            flush(path)
        draft.rename(folder.own / ".whole")
        flush(folder.own)
    finally:
        finish_publishing(folder)


def settle(folder: RunFolder) -> None:
    """Completes whatever change of the models a kill interrupted."""
    finish_publishing(folder)
    finish_setting_aside(folder)


def finish_publishing(folder: RunFolder) -> None:
    """Moves a completed draft's files into place, and deletes an incomplete draft."""
    whole = folder.own / ".whole"
    for path in [path for path in whole.rglob("*") if path.is_file()]:
        target = folder.path / path.relative_to(whole)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
    for name in (".whole", ".draft"):
        shutil.rmtree(folder.own / name, ignore_errors=True)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    with suppress(OSError):  # Some shared file systems cannot.
        os.fsync(descriptor)
    os.close(descriptor)
