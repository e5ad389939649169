"""Finds the player's executable from what the user gave as `--env`."""

import re
from pathlib import Path

from fleet.errors import InputError

_MAKE_LINUX_BUILD = (
    "In Unity, add Linux Build Support (Mono), choose the Linux platform, and build again."
)
_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_ELF_X86_64 = b"\x3e\x00"


def find_executable(given: str) -> Path:
    """Takes the executable, with or without its extension, or the folder that holds it."""
    # mlagents-learn drops another platform's extension, so one command serves them all.
    stems = dict.fromkeys([given, re.sub(r"\.(exe|app)$", "", given)])
    candidates = [given, *(stem + ending for stem in stems for ending in (".x86_64", ".x86"))]
    if len(stems) > 1:
        candidates.append(candidates.pop(0))
    found = next((path for name in candidates if (path := _path(name)).is_file()), None)
    executable = found or _only_player(_path(given))
    _require_linux(executable)
    return executable


def _path(text: str) -> Path:
    path = Path(text)
    return (path.expanduser() if text.startswith("~/") else path).absolute()


def _only_player(folder: Path) -> Path:
    if not folder.is_dir():
        if (windows := Path(f"{folder}.exe")).is_file():
            return windows
        raise InputError(
            f"There is no build at {folder}.",
            "Give --env the Linux build's folder or its executable, such as Builds/Game.x86_64.",
        )
    files = sorted(path for path in folder.iterdir() if path.is_file())
    players = [path for path in files if path.suffix == ".x86_64"] or [
        path for path in files if data_folder(path).is_dir() and path.suffix in ("", ".x86", ".exe")
    ]
    if len(players) == 1:
        return players[0]
    if players:
        names = ", ".join(path.name for path in players)
        raise InputError(f"{folder} holds several players: {names}.", "Give --env one of them.")
    if any(folder.glob("Contents/MacOS")) or any(folder.glob("*.app/Contents/MacOS")):
        raise InputError(f"{folder} is a macOS build.", _MAKE_LINUX_BUILD)
    raise InputError(
        f"{folder} holds no Linux player (NAME.x86_64).",
        "Give --env the folder that Unity built into, or the executable itself.",
    )


def data_folder(executable: Path) -> Path:
    return executable.with_name(re.sub(r"\.(x86_64|x86|exe)$", "", executable.name) + "_Data")


def _require_linux(executable: Path) -> None:
    with executable.open("rb") as file:
        start = file.read(256)
    if start.startswith(b"#!"):
        if start.partition(b"\n")[0].endswith(b"\r"):
            raise InputError(
                f"The script {executable} has Windows line endings, which Linux cannot start.",
                "Save it with LF line endings.",
            )
    elif start.startswith(b"\x7fELF"):
        if start[18:20] != _ELF_X86_64:
            raise InputError(f"{executable} is not built for x86-64.", _MAKE_LINUX_BUILD)
    elif start.startswith(b"MZ"):
        raise InputError(f"{executable} is a Windows build.", _MAKE_LINUX_BUILD)
    elif start.startswith(_MACH_O):
        raise InputError(f"{executable} is a macOS build.", _MAKE_LINUX_BUILD)
    elif start.startswith(b"version https://git-lfs"):
        raise InputError(f"{executable} is a Git LFS pointer.", "Run `git lfs pull` there.")
    else:
        raise InputError(
            f"{executable} is not a Linux executable.",
            "Give --env the build's NAME.x86_64 file. Unpack an archive first.",
        )
