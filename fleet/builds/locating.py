"""Finds the player in what the user gave as `--env`."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from fleet.common.errors import InputError

_ENDINGS = (".x86_64", "", ".x86", ".exe")
_DATA_MARKS = ("globalgamemanagers", "data.unity3d", "mainData", "boot.config", "Managed")
_MACOS_DATA = "Contents/Resources/Data"
# How far below the folder given a player is looked for, and in how many folders.
_DEEPEST, _MOST_FOLDERS = 4, 2000


@dataclass(frozen=True)
class Player:
    """A build's executable and data folder. Either may be missing on disk."""

    executable: Path
    data: Path

    @classmethod
    def of(cls, executable: Path) -> "Player":
        if executable.parent.name == "MacOS":
            return cls(executable, executable.parents[2] / _MACOS_DATA)
        stem = re.sub(r"\.(x86_64|x86|exe)$", "", executable.name)
        return cls(executable, executable.with_name(f"{stem}_Data"))

    @property
    def folder(self) -> Path:
        return self.executable.parent


def is_data_folder(path: Path) -> bool:
    return path.name.endswith("_Data") and any(os.path.exists(path / it) for it in _DATA_MARKS)


def holds_player(folder: Path) -> bool:
    """Whether the data of a player, for any system, lies directly in the folder."""
    return os.path.isdir(folder / _MACOS_DATA) or any(map(is_data_folder, folder.glob("*_Data")))


def find_player(given: str, choice: str | None = None) -> Player:
    """Takes the executable, with or without its extension, or a folder in or below which it is."""
    player = _named_player(given, choice)
    # Links are followed only as far as the data, since the executable itself may be a link
    # into a store of files.
    path = player.executable
    while not Player.of(path).data.is_dir() and path.is_symlink() and os.path.isfile(path):
        target = path.parent / path.readlink()
        path = target.parent.resolve() / target.name
    return (
        Player.of(path) if path != player.executable and Player.of(path).data.is_dir() else player
    )


def _named_player(given: str, choice: str | None) -> Player:
    # mlagents-learn drops another platform's extension, so one command serves them all.
    stem = re.sub(r"\.(exe|app)$", "", given)
    names = [f"{it}{ending}" for it in (given, stem) for ending in (".x86_64", ".x86")]
    names.insert(0 if stem == given else len(names), given)
    if found := next((path for name in names if os.path.isfile(path := _path(name))), None):
        return Player.of(found)
    path = _path(given)
    if is_data_folder(path):
        return _player_with(path)
    if os.path.isdir(path):
        return _only_player(path, choice)
    for other in (Player.of(path), Player.of(_path(f"{stem}.x86_64"))):
        if is_data_folder(other.data):
            return _player_with(other.data)
    if os.path.isdir(application := _path(f"{stem}.app")):
        return _only_player(application, choice)
    raise InputError(
        f"There is no build at {path}.",
        "Give --env the Linux build's folder, its executable, its archive or an https address.",
    )


def _path(text: str) -> Path:
    path = Path(text)
    return (path.expanduser() if text.startswith("~/") else path).absolute()


def _player_with(data: Path) -> Player:
    named = [data.with_name(data.name.removesuffix("_Data") + ending) for ending in _ENDINGS]
    return Player(next((path for path in named if path.is_file()), named[0]), data)


def _players_in(folder: Path) -> list[Player]:
    if (folder / _MACOS_DATA).is_dir():
        programs = sorted(folder.glob("Contents/MacOS/*")) or [folder / "Contents/MacOS/player"]
        return [Player.of(programs[0])]
    entries = sorted(folder.iterdir())
    present = [Player.of(path) for path in entries if path.suffix == ".x86_64" and path.is_file()]
    data = [path for path in entries if path.name.endswith("_Data") and path.is_dir()]
    others = [player for it in data if (player := _player_with(it)) not in present]
    whole = [player for player in others if player.executable.is_file()]
    # A data folder alone counts only if nothing else does: its executable may have been renamed.
    return present or whole or [player for player in others if is_data_folder(player.data)]


def _only_player(top: Path, choice: str | None) -> Player:
    """An archive often wraps the build in a folder or two."""
    level, players = [top], list[Player]()
    for _ in range(_DEEPEST + 1):
        players += [player for folder in level for player in _players_in(folder)]
        if players and not choice:
            break
        level = [
            path
            for folder in level
            for path in sorted(folder.iterdir())
            if not path.name.startswith((".", "__MACOSX")) and not path.name.endswith("_Data")
            if os.path.isdir(path) and os.access(path, os.R_OK | os.X_OK)
        ][:_MOST_FOLDERS]
    names = {player.executable.relative_to(top).as_posix(): player for player in players}
    wanted = [f"/{choice}{ending}".replace("\\", "/") for ending in _ENDINGS]
    chosen = [it for name, it in names.items() if not choice or f"/{name}".endswith(tuple(wanted))]
    # Of one game's builds for several systems, only one can be meant.
    chosen = [it for it in chosen if it.executable.suffix == ".x86_64"] or chosen
    if len(chosen) == 1:
        return chosen[0]
    if names:
        problem = "several players" if chosen else f"no player called {choice}, only"
        listed = ", ".join(list(names)[:20])
        raise InputError(f"{top} holds {problem}: {listed}.", "Name one with --env or --player.")
    raise InputError(
        f"{top} holds no Linux player (NAME.x86_64).",
        "Give --env the folder that Unity built into, or the executable itself.",
    )
