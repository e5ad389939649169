"""The source files of a user's Python project."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from fleet.common.errors import InputError
from fleet.common.filesets import File

MOST_FILES, MOST_BYTES = 10_000, 200 << 20
_NOT_SOURCE = re.compile(r"\..*|__pycache__|build|dist|results|.*\.egg-info")


def project_files(
    project: Path, if_too_big: str, is_skipped: Callable[[Path], bool] = lambda _: False
) -> Iterator[tuple[str, File]]:
    count = size = 0
    for parent, folders, names in os.walk(project):
        folders[:] = [
            it
            for it in folders
            if not _NOT_SOURCE.fullmatch(it)
            and not any(Path(parent, it, mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
            and not is_skipped(Path(parent, it))
        ]
        for path in (Path(parent, name) for name in names):
            if not path.is_file() or is_skipped(path):
                continue
            count, size = count + 1, size + path.stat().st_size
            if count > MOST_FILES or size > MOST_BYTES:
                raise InputError(
                    f"{project.absolute()} is past the limit: {MOST_FILES:,} files, "
                    f"{MOST_BYTES >> 20} MiB.",
                    if_too_big,
                )
            yield path.relative_to(project).as_posix(), File(path)
