"""Copies a run folder elsewhere on this machine."""

import os
import shutil
from pathlib import Path

from fleet.agent.run_folder import RECORD_NAME
from fleet.common.errors import InputError
from fleet.runs.copy_mark import refuse_incomplete
from fleet.runs.copy_updating import Comparison, update_copy
from fleet.runs.run_files import PART, files_of
from fleet.runs.status import Status

# A file's size, and the time of its last change.
_Version = tuple[int, int]


def copy_run(status: Status, results: Path) -> tuple[Path, int]:
    """Copies what is new or changed into `results`. Returns the folder and the count of files."""
    source, target = Path(status.folder), (results / status.run_id).resolve()
    refuse_incomplete(source)
    if target == source:
        return target, 0
    if target.is_relative_to(source) or not target.is_relative_to(results.resolve()):
        raise InputError(f"Cannot copy the run to {target}.", "Choose a folder outside the run.")
    return target, update_copy(status, target, _LocalTransfer(source, target))


class _LocalTransfer:
    def __init__(self, source: Path, target: Path) -> None:
        self._source, self._target = source, target
        self._wanted: set[str] = set()
        # Remembered, since the target's file system may round times and make copies look changed.
        self._copied: dict[str, _Version] = {}

    def compare(self) -> Comparison:
        theirs = _versions(self._source)
        refuse_incomplete(self._source)  # It may itself be a copy that is being updated.
        ours = _versions(self._target) | self._copied
        self._wanted = {name for name, version in theirs.items() if ours.get(name) != version}
        return Comparison(set(theirs), self._wanted)

    def bring(self) -> set[str]:
        for name in sorted(self._wanted, key=lambda name: (name != RECORD_NAME, name)):
            self._copy(name)
        return self._wanted

    def _copy(self, name: str) -> None:
        try:
            original = (self._source / name).open("rb")
        except FileNotFoundError:
            return  # A live trainer removes its older checkpoints, so the copy needs none of them.
        draft = (self._target / name).with_name(PART)
        with original:
            # Of the open file, since its name may be given to a newer one at any time.
            status = os.fstat(original.fileno())
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.unlink(missing_ok=True)
            with draft.open("wb") as copy:
                shutil.copyfileobj(original, copy, 1 << 20)
        os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
        draft.chmod(status.st_mode & 0o777)
        draft.replace(self._target / name)
        self._copied[name] = status.st_size, status.st_mtime_ns


def _versions(folder: Path) -> dict[str, _Version]:
    return {name: (it.st_size, it.st_mtime_ns) for name, it in files_of(folder).items()}
