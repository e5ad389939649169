"""Reads what `fleet run` adds to a request: the user's code, and its requirements."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fleet.agent.job import CODE_FOLDER
from fleet.common.errors import InputError
from fleet.common.filesets import File
from fleet.common.text_files import read_text
from fleet.releases import options
from fleet.settings import file as settings_file
from fleet.settings.table import Settings, flag
from fleet.software.project_files import project_files

_FOR_PLAYERS = (
    *("seed", "base_port", "num_areas", "env_args", "no_graphics_monitor", "width", "height"),
    *("quality_level", "time_scale", "target_frame_rate", "capture_frame_rate"),
)
_FOR_FLEET = (
    *("env_path", "run_id", "results_dir", "num_envs", "resume", "force", "no_graphics", "device"),
    *("timeout_wait", "max_lifetime_restarts", "restarts_rate_limit_n"),
    "restarts_rate_limit_period_s",
)
_LARGEST_LIST, _MOST_LISTS = 256 << 10, 20
_PROVIDED = re.compile(r"mlagents([-_]envs|[-_]fleet)?(?![\w.-])", re.I)
_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(.+)")
_DECORATION = re.compile(r"(^|\s)#.*|\s--hash[= ]\S+|^(-e|--editable)\s+|^[\w.-]+\s*@\s*(?=git\+)")


def code_folder(settings: Settings) -> Path:
    folder = Path(settings.code or ".").expanduser()
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder.absolute()}.", "Check --code.")
    return folder


def with_requirements(settings: Settings) -> Settings:
    """Adds the code's requirements to --pip, and drops the trainer config."""
    path = Path(settings.requirements or code_folder(settings) / "requirements.txt").expanduser()
    listed = _requirements(path, []) if settings.requirements or path.exists() else []
    return replace(settings, config=None, pip=(*listed, *settings.pip))


def player_options(given: Mapping[str, Any]) -> dict[str, Any]:
    for name in set(given) - {*_FOR_PLAYERS, *_FOR_FLEET}:
        what = f"The trainer config {given[name]}" if name == options.CONFIG else flag(name)
        raise InputError(
            f"{what} is for mlagents-learn, which `fleet run` does not start.",
            "Your own trainer's arguments go after its name: -- python train.py ARGUMENTS.",
        )
    return {name: given[name] for name in _FOR_PLAYERS if name in given}


def code_files(
    settings: Settings, command: Sequence[str], left_out: Collection[Path]
) -> dict[str, File]:
    """Hidden files and fleet.yaml may hold secrets, so they stay behind."""
    folder, skipped = code_folder(settings), {it.resolve() for it in left_out}

    def is_skipped(path: Path) -> bool:
        is_build = path.is_dir() and any(path.glob("UnityPlayer.*"))
        is_private = path.name.startswith(".") or path.name == settings_file.NAME
        return is_build or is_private or path.resolve() in skipped

    fix = "Put the trainer's code in a folder of its own, and name that with --code."
    files = {
        name: replace(file, executable=_is_program(folder / name))
        for name, file in project_files(folder, fix, is_skipped)
    }
    _check_script(command, files, folder)
    return {f"{CODE_FOLDER}/{name}": file for name, file in files.items()}


def _check_script(command: Sequence[str], files: Collection[str], folder: Path) -> None:
    is_interpreter = re.fullmatch(r"python[\d.]*|bash|sh", command[0])
    script = "".join(command[1:2]) if is_interpreter else command[0]
    if script.endswith((".py", ".sh")) and script.removeprefix("./") not in files:
        raise InputError(
            f"{script} is not among the code that is sent, in {folder.resolve()}.",
            "Name it as from that folder, with forward slashes; or choose the folder with --code.",
        )


def _is_program(path: Path) -> bool:
    """Windows has no executable bit, so there only the suffix counts."""
    return path.suffix == ".sh" or (os.name == "posix" and os.access(path, os.X_OK))


def _requirements(path: Path, seen: list[Path]) -> list[str]:
    if len(seen) >= _MOST_LISTS:
        raise InputError(
            f"{path} is past the limit of {_MOST_LISTS} lists.", "Look for a loop of -r."
        )
    seen.append(path)
    text, found = read_text(path, "list of requirements", _LARGEST_LIST), []
    for whole in re.sub(r"\\\r?\n", " ", text).splitlines():
        line = _DECORATION.sub("", whole.strip()).strip()
        if included := _INCLUDE.fullmatch(line):
            found += _requirements(path.parent / included[1], seen)
        elif line.startswith("-"):
            raise InputError(
                f"{path} has the option {re.split('[ =]', line)[0][:40]}, which Fleet lacks.",
                "Leave it out. For another index, set PIP_INDEX_URL or PIP_EXTRA_INDEX_URL.",
            )
        elif line and not _PROVIDED.match(line):
            found.append(str((path.parent / line).absolute()) if line.startswith(".") else line)
    return found
