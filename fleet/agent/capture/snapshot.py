"""Finds the Python that trains and the build, and makes the snapshot."""

from __future__ import annotations

import glob
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from fleet.agent.capture.machine import describe_machine, output_of, text_of
from fleet.agent.capture.player import describe_build

# Where people keep environments. Those of conda are also in its own list.
_PREFIXES = [
    *("/usr/local", "/usr/local/*", "/usr/local/envs/*", "/opt/*", "/opt/*/envs/*"),
    *("/content/*", "/content/*/envs/*", "~/.local", "~/*", "~/.venv", "~/*/envs/*"),
    *("~/.conda/envs/*", "~/.virtualenvs/*", "~/.pyenv/versions/*", "*", ".venv", "*/.venv"),
]


class CaptureError(Exception):
    """Its arguments are the cause and the fix."""


def take_snapshot(interpreter: str, python: str | None, build: str | None) -> dict[str, Any]:
    """`interpreter` is the source of the module that describes a Python."""
    found, notes = describe_machine(), []
    python = python or _trainers_python()
    if python:
        found.update(_asked(os.path.expanduser(python), interpreter))
    if "mlagents" not in found.get("packages", {}):
        lack = f"{python} has no mlagents" if python else "No mlagents-learn was found"
        notes.append(
            f"{lack}, so this snapshot cannot be trained from. Name the Python that has it."
        )
    executable = _executable(build)
    if executable:
        found.update(describe_build(executable))
    else:
        notes.append("No one build was found, so it is left out. Name it to have its hash.")
    return {**found, "notes": notes}


def _asked(python: str, interpreter: str) -> dict[str, Any]:
    try:
        done = subprocess.run(
            [python, "-"], input=interpreter.encode(), capture_output=True, timeout=300
        )
        last = (done.stdout.splitlines() or [b""])[-1]
        if last.startswith(b'{"python"'):
            return dict(json.loads(last))
        problem = done.stderr.decode(errors="replace").strip()[-300:] or "it gave no answer"
    except (OSError, subprocess.SubprocessError) as error:
        problem = str(error)
    raise CaptureError(f"Cannot ask {python}: {problem}.", "Name a Python of 3.7 or later.")


def _trainers_python() -> str | None:
    for words, folder in _trainers_running():
        if os.sep in words[0] and "python" in os.path.basename(words[0]):
            return os.path.join(folder, words[0])
    script = shutil.which("mlagents-learn")
    if script and "shims" in Path(script).parts:
        script = output_of("pyenv", "which", "mlagents-learn").strip()
    if script:
        return _python_of(script)
    listed = text_of(os.path.expanduser("~/.conda/environments.txt")).splitlines()
    patterns = [*map(glob.escape, [sys.prefix, *listed]), *map(os.path.expanduser, _PREFIXES)]
    scripts = [it for prefix in patterns for it in glob.glob(f"{prefix}/bin/mlagents-learn")]
    pythons = sorted({_python_of(os.path.realpath(it)) for it in scripts})
    if len(pythons) > 1:
        raise CaptureError(f"Several Pythons have mlagents: {', '.join(pythons)}.", "Name one.")
    return pythons[0] if pythons else None


def _python_of(script: str) -> str:
    """By its first line; or by its second, where the path was too long for the first."""
    named = re.match(
        r"#! ?(?:/bin/sh\n'+exec' ['\"]?)?(/[^\n'\"]*/python[\d.]*)\b", text_of(script)
    )
    folder = Path(script).parent
    beside = [folder / "python", folder / "python.exe", folder.parent / "python.exe"]
    return named[1] if named else str(next(filter(Path.exists, beside), "python3"))


def _trainers_running() -> list[tuple[list[str], str]]:
    """The command line and the folder of each."""
    commands = {it: text_of(it / "cmdline").split("\0") for it in Path("/proc").glob("[0-9]*")}
    return [
        (words, os.path.realpath(process / "cwd"))
        for process, words in commands.items()
        if os.access(process / "cwd", os.R_OK)
        and any(it.endswith(("/mlagents-learn", "mlagents.trainers.learn")) for it in words[1:3])
    ]


def _executable(build: str | None) -> Path | None:
    named = [os.path.expanduser(build)] if build else []
    for words, folder in [] if build else _trainers_running():
        given = re.search(r"\0--env[=\0]([^\0]+)", "\0".join(words))
        named += [os.path.join(folder, given[1])] if given else []
    top = named[0] if named else "."
    for path in filter(os.path.isfile, [f"{top}.x86_64", top]):
        return Path(path).absolute()
    for depth in range(6):
        players = glob.glob(glob.escape(top) + "/*" * depth + "/*.x86_64")
        if len(players) == 1:
            return Path(players[0]).absolute()
        if players:
            break
    if build:
        raise CaptureError(f"There is not one Linux player at {build}.", "Name its executable.")
    return None
