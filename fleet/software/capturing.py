"""Takes a snapshot here or in an image, or gives the cell that takes one."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

from fleet.agent import capture
from fleet.agent.capture.snapshot import CaptureError, take_snapshot
from fleet.common.errors import HostError, InputError

CAPTURE_SECONDS = 900
_HINT = "The options are --python and --env."
_FUTURE = "from __future__ import annotations\n"
_ANSWER = """
try:
    print("\\n" + json.dumps(take_snapshot(INTERPRETER, *json.loads({arguments!r}))))
except CaptureError as error:
    print("\\n" + json.dumps({{"error": error.args}}))
"""


def cell() -> str:
    rest = Path(__file__).with_name("cell.txt").read_text("utf-8").format(modules=_modules())
    return f"# Takes a snapshot for mlagents-fleet. It installs nothing.\n{_FUTURE}\n{rest}"


def capture_here(python: str | None, build: str | None) -> dict[str, Any]:
    try:
        return take_snapshot(_source("interpreter"), python, build)
    except CaptureError as error:
        raise InputError(error.args[0], f"{error.args[1]} {_HINT}") from None


def capture_image(image: str, python: str | None, build: str | None) -> dict[str, Any]:
    command = ["docker", "run", "--rm", "--interactive", "--pull=never", "--network=none"]
    try:
        return snapshot_from(
            image, _run_capture([*command, "--entrypoint=python3", image, "-"], python, build)
        )
    except FileNotFoundError:
        raise HostError("There is no `docker` command here.", "Install Docker's client.") from None


def capture_script(python: str | None, build: str | None) -> bytes:
    return (_FUTURE + _modules() + _ANSWER.format(arguments=json.dumps([python, build]))).encode()


def _run_capture(
    command: list[str], python: str | None, build: str | None
) -> subprocess.CompletedProcess[bytes]:
    script = capture_script(python, build)
    try:
        return subprocess.run(command, input=script, capture_output=True, timeout=CAPTURE_SECONDS)
    except subprocess.TimeoutExpired:
        raise HostError(
            "The snapshot took over 15 minutes.", "Name the build with --env."
        ) from None


def snapshot_from(place: str, done: subprocess.CompletedProcess[bytes]) -> dict[str, Any]:
    answers = [it for it in done.stdout.splitlines() if it.startswith((b'{"kind"', b'{"error"'))]
    if done.returncode or not answers:
        said = done.stderr.decode(errors="replace").strip()[-400:]
        raise HostError(
            f"No snapshot came from {place}: {said}", "It needs a python3 of 3.7 or later."
        )
    found: dict[str, Any] = json.loads(answers[-1])
    if "error" in found:
        raise InputError(f"{place}: {found['error'][0]}", f"{found['error'][1]} {_HINT}")
    return found


def _modules() -> str:
    own_imports = re.compile(r'\A""".*"""\n|^from (__future__|fleet\.).*\n', re.MULTILINE)
    sources = [own_imports.sub("", _source(it)).strip() for it in ("machine", "player", "snapshot")]
    return "\n\n\n".join([f"INTERPRETER = r'''{_source('interpreter')}'''", *sources]) + "\n"


def _source(module: str) -> str:
    return Path(capture.__file__).with_name(f"{module}.py").read_text("utf-8")
