"""An attempt's own writable view of the build, and its own HOME."""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fleet.agent.job import EMPTY_FOLDER_MARK
from fleet.agent.scratch import remove_tree

# A game never rewrites these, so they are linked instead of copied.
_NEVER_REWRITTEN = re.compile(
    r"\.(so(\.\d+)*|dll|pdb|assets|resS|resource|unity3d|bundle)$|^(level\d+|globalgamemanagers)$"
)
LARGEST_COPY = 16 << 20


class View:
    def __init__(self, folder: Path, executable: Path) -> None:
        self._folder = folder
        self._original = executable
        self.build = folder / "build"
        self.home = folder / "home"
        self.temporary = folder / "tmp"
        self.logs = folder / "logs"
        self.executable = self.build / executable.name
        self._as_given: dict[Path, tuple[int, int]] = {}
        remove_tree(folder)
        for made in (self.build, self.home, self.temporary, self.logs):
            made.mkdir(parents=True, exist_ok=True)

    def fill(self) -> None:
        root = self._original.parent
        for parent, _, names in os.walk(root):
            target = self.build / Path(parent).relative_to(root)
            target.mkdir(exist_ok=True)
            for name in set(names) - {EMPTY_FOLDER_MARK}:
                self._place(Path(parent, name), target / name)

    def written(self) -> Iterator[tuple[str, Path]]:
        """The plain files that are new or changed, each with its name as evidence."""
        for top in (self.build, self.home):
            for parent, _, names in os.walk(top):
                for path in (Path(parent, name) for name in names):
                    with suppress(OSError):
                        status = path.lstat()
                        unchanged = self._as_given.get(path) == _version(status)
                        if stat.S_ISREG(status.st_mode) and not unchanged:
                            yield path.relative_to(self._folder).as_posix(), path

    def remove(self) -> None:
        remove_tree(self._folder)

    def _place(self, source: Path, target: Path) -> None:
        status = source.stat()
        # Unity finds its data beside the executable's real path, so that is always a copy.
        if source != self._original and (
            _NEVER_REWRITTEN.search(source.name) or status.st_size > LARGEST_COPY
        ):
            target.symlink_to(source)
        else:
            shutil.copyfile(source, target)
            target.chmod(stat.S_IMODE(status.st_mode) | stat.S_IWUSR)
            # With the time set back, even a write within the same clock tick shows.
            os.utime(target, (0, 0))
            self._as_given[target] = _version(target.stat())


def _version(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns
