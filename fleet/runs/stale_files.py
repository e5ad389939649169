"""Removes from a copy of a run what its source has dropped, but never a model's only copy."""

import itertools
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from fleet.agent.run_folder import RunFolder, read_json, write_json
from fleet.agent.scratch import remove_tree
from fleet.agent.spans import digest_of
from fleet.runs.run_files import PART, files_of
from fleet.runs.trainer_files import is_model, written_by_run

# For models that the copy had, and that the source has nowhere.
KEPT = "fleet/kept-models/"


class StaleFiles:
    """Only files that came from the source, or went to it, are ever removed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._list = RunFolder(folder).own / ".shared.json"
        # Models wait here until the copy is whole. Only then is it known which are duplicates.
        self._waiting = RunFolder(folder).own / ".replaced"

    def note_shared(self, names: Collection[str]) -> None:
        self._save(self._shared() | set(names))

    def prepare_for(self, wanted: Collection[str], label: str, *, has_started_over: bool) -> None:
        """Before `wanted` is copied in, sets aside models that unrelated ones would overwrite."""
        own = {name for name in set(wanted) - self._shared() if (self._folder / name).exists()}
        self._set_models_aside(wanted if has_started_over else own, label)
        self.note_shared(set(wanted) - own | written_by_run(wanted))

    def find(self, at_source: Collection[str]) -> set[str]:
        return (self._shared() - set(at_source)) & set(files_of(self._folder))

    def drop(self, at_source: Collection[str], label: str) -> None:
        """Only for a whole copy. `label` names the folder for the models that are kept."""
        stale = self.find(at_source)
        self._set_models_aside(stale, label)
        for path in [*(self._folder / name for name in stale), *self._folder.rglob(f"*{PART}")]:
            path.unlink(missing_ok=True)
            self._remove_empty_parents(path)
        self._keep_only_copies(at_source)
        self._save(self._shared() & set(at_source))

    def _set_models_aside(self, names: Collection[str], label: str) -> None:
        for name in filter(is_model, names):
            if (self._folder / name).is_file():
                _move(self._folder / name, self._waiting / label / name)

    def _keep_only_copies(self, at_source: Collection[str]) -> None:
        waiting = sorted(path for path in self._waiting.rglob("*") if path.is_file())
        sizes = {path.stat().st_size for path in waiting}
        others = [self._folder / name for name in at_source] if waiting else []
        known = {digest_of(it) for it in others if it.is_file() and it.stat().st_size in sizes}
        for path in waiting:
            if digest_of(path) not in known:
                _move(path, self._folder / KEPT / path.relative_to(self._waiting))
        remove_tree(self._waiting)

    def _shared(self) -> set[str]:
        listed = read_json(self._list).get("files")
        if isinstance(listed, list):
            return set(map(str, listed))
        # An earlier Fleet kept no list. The report may have been written here, not at the source.
        found = written_by_run(files_of(self._folder))
        return {name for name in found if not name.startswith(("fleet/report.html", KEPT))}

    def _save(self, names: Collection[str]) -> None:
        self._list.parent.mkdir(exist_ok=True)
        write_json(self._list, {"files": sorted(names)})

    def _remove_empty_parents(self, path: Path) -> None:
        with suppress(OSError):
            for parent in path.relative_to(self._folder).parents[:-1]:
                (self._folder / parent).rmdir()


def _move(path: Path, wanted: Path) -> None:
    """Overwrites nothing: if the name is taken, the file gets a number."""
    numbered = (wanted.with_stem(f"{wanted.stem}.{number}") for number in itertools.count(2))
    target = next(it for it in itertools.chain([wanted], numbered) if not it.exists())
    target.parent.mkdir(parents=True, exist_ok=True)
    path.replace(target)
