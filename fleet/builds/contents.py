"""Lists the files of a build, and parts the engine's from the game's."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fleet.agent.job import EMPTY_FOLDER_MARK
from fleet.errors import InputError
from fleet.filesets import File, FileSet

MOST_FILES = 100_000
MOST_BYTES = 50 << 30
DEEPEST = 40

# What earlier runs wrote would change the image's hash, and fleet.yaml may hold a secret.
_LEFT_OUT = re.compile(
    r"(^|/)(\.git|__pycache__|ML-Agents/Timers|mono_crash\.[^/]*|\.DS_Store)$|^fleet\.yaml$"
)
_NOT_TO_SHIP = re.compile(r"(_DoNotShip|_ButDontShipItWithYourGame)/")
# Each marks a folder that may lie beside a player without being part of it.
_FOREIGN_MARKS = ("pyvenv.cfg", "fleet/run.json", "run_logs/timers.json", "trainer.Dockerfile")
_ENGINE = re.compile(
    r"^UnityPlayer\.so$|(^|/)MonoBleedingEdge/|/libgrpc_csharp_ext[^/]*$"
    r"|/Managed/(System|UnityEngine|Mono\.|mscorlib|netstandard)[^/]*$|/unity default resources$"
)


@dataclass(frozen=True)
class BuildContents:
    executable: str
    files: FileSet
    # The *.debug files. They are large, so they lie beside the image and not in it.
    symbols: FileSet = field(default_factory=dict)

    @property
    def engine(self) -> FileSet:
        return {name: file for name, file in self.files.items() if _ENGINE.search(name)}

    @property
    def game(self) -> FileSet:
        return {name: file for name, file in self.files.items() if not _ENGINE.search(name)}


def read_contents(executable: Path, without: Collection[Path] = ()) -> BuildContents:
    """Takes the executable's whole folder. Links are followed, since their targets stay behind."""
    root = executable.parent
    files, symbols = {}, {}
    total = 0
    for path in _walk(root, root, {path.resolve() for path in without}, ()):
        name = path.relative_to(root).as_posix()
        if path.suffix == ".debug" and path.is_file() and path != executable:
            symbols[name] = File(path)
            continue
        if _NOT_TO_SHIP.search(f"{name}/"):
            continue
        if path.is_dir():
            files[f"{name}/{EMPTY_FOLDER_MARK}"] = File(b"")
            continue
        status = path.stat()
        total += status.st_size
        runs = path == executable or bool(status.st_mode & 0o100)
        files[name] = File(path, executable=runs)
        if len(files) > MOST_FILES or total > MOST_BYTES:
            raise _too_big(root, f"{MOST_FILES:,} files or {MOST_BYTES >> 30} GiB")
    return BuildContents(executable.name, files, symbols)


def _walk(root: Path, folder: Path, without: set[Path], above: tuple[Path, ...]) -> Iterator[Path]:
    if len(above) > DEEPEST:
        raise _too_big(root, f"{DEEPEST} levels of folders")
    above = (*above, folder.resolve())
    entries = sorted(folder.iterdir())
    if not entries:
        yield folder  # A game may expect to write there.
    for path in entries:
        if _LEFT_OUT.search(path.relative_to(root).as_posix()):
            continue
        if os.path.isfile(path):
            yield path
        elif os.path.isdir(path) and path.resolve() not in {*without, *above} and _belongs(path):
            yield from _walk(root, path, without, above)


def _belongs(folder: Path) -> bool:
    return not any(os.path.exists(folder / mark) for mark in _FOREIGN_MARKS)


def _too_big(root: Path, limit: str) -> InputError:
    return InputError(
        f"The build's folder, {root}, passes the limit of {limit}.",
        "Fleet takes everything beside the executable. Put the build in a folder of its own.",
    )
