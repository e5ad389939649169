"""The archives that Fleet needs on a host: its own code, and locked wheels for the host's Python.

The laptop downloads the wheels, so a host needs neither pip nor the internet.
"""

import io
import json
import subprocess
import sys
import tempfile
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

from fleet.common.download_settings import without_passwords
from fleet.common.errors import HostError
from fleet.common.file_lock import locked
from fleet.common.filesets import File, fingerprint
from fleet.common.locations import PACKAGE, cache_dir, shipped
from fleet.common.progress import Reporter

_PLATFORMS = [f"manylinux_2_{minor}_x86_64" for minor in range(28, 4, -1)] + [
    "manylinux2014_x86_64"
]


@cache
def _locks() -> dict[str, dict[str, list[dict[str, Any]]]]:
    return dict(json.loads(Path(__file__).with_name("kits.json").read_bytes()))


def known_pythons() -> list[str]:
    return list(_locks())


@cache
def own_code() -> File:
    """Laid out as in a wheel. Times are fixed, so that the same code has the same hash."""
    files = {}
    data = {f"fleet/data/{name}": shipped(name) for name in ("images", "compose", "ansible")}
    for top, folder in {"fleet": PACKAGE, **data}.items():
        for path in folder.rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                files[f"{top}/{path.relative_to(folder).as_posix()}"] = path
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name].read_bytes(), zipfile.ZIP_DEFLATED)
    return File(content.getvalue())


def wheels(kit: str, python: str, reporter: Reporter) -> list[File]:
    requirements = "".join(
        f"{package['name']}=={package['version']}"
        + "".join(f" --hash=sha256:{digest}" for digest in package["sha256"])
        + "\n"
        for package in _locks()[python][kit]
    )
    folder = cache_dir() / "kits" / f"{kit}-{python}-{fingerprint({}, requirements)}"
    with locked(folder.name, reporter):
        if not folder.is_dir():
            with reporter.step(f"Downloading the packages that Fleet needs there ({kit})"):
                _download(requirements, python, folder)
    return [File(path) for path in sorted(folder.glob("*.whl"))]


def _download(requirements: str, python: str, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        Path(scratch, "wanted.txt").write_text(requirements)
        command = [
            *(sys.executable, "-m", "pip", "download", "--requirement", f"{scratch}/wanted.txt"),
            *(
                "--dest",
                f"{scratch}/wheels",
                "--no-deps",
                "--require-hashes",
                "--only-binary",
                ":all:",
            ),
            *("--python-version", python, "--quiet", "--no-input", "--disable-pip-version-check"),
            *(f"--platform={platform}" for platform in _PLATFORMS),
        ]
        try:
            done = subprocess.run(command, capture_output=True, timeout=900)
            problem = done.stderr.decode(errors="replace")[-600:] if done.returncode else None
        except subprocess.TimeoutExpired:
            problem = "it took more than 15 minutes"
        if problem is not None:
            raise HostError(
                f"pip could not download what the host needs: {without_passwords(problem)}",
                "Check this machine's network and pip settings, and try again.",
            )
        Path(scratch, "wheels").rename(folder)
