"""Solves and builds Python packages with uv, for Linux on x86-64 from any machine."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from fleet.common.download_settings import ca_bundle, index_variables, without_passwords
from fleet.common.errors import HostError
from fleet.software.conda import OLDEST_GLIBC

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

# No image has a compiler.
_NATIVE = "grpcio,h5py,markupsafe,numpy,onnx,pillow,protobuf,pyyaml,scipy,zstandard"
_UNREACHABLE = re.compile(r"Failed to (fetch|download `)|error sending request|Request failed")
_SECONDS = 900


class Unsolvable(Exception):
    """Its text is uv's explanation."""


def solve_pip(
    requirements: Iterable[str],
    python: str,
    *,
    limits: Iterable[str] = (),
    overrides: Iterable[str] = (),
    preferred: Mapping[str, str] | None = None,
    without: Iterable[str] = (),
) -> dict[str, str]:
    """The version of each package that comes from the index. An override beats all bounds."""
    files = {
        "wanted.in": requirements,
        "limits.txt": limits,
        "overrides.txt": overrides,
        "excluded.txt": without,
        "solved.txt": pins(preferred or {}),
    }
    options = ["--constraints=limits.txt", "--overrides=overrides.txt", "--excludes=excluded.txt"]
    solved = _compile(files, python, *options, "--output-file=solved.txt", "--no-annotate")
    return dict(re.findall(r"^([\w.-]+)==(\S+)", solved, re.MULTILINE))


def with_hashes(versions: Mapping[str, str], python: str) -> list[dict[str, Any]]:
    solved = _compile({"wanted.in": pins(versions)}, python, "--no-deps", "--format=pylock.toml")
    return [
        {
            "name": package["name"],
            "version": package["version"],
            "sha256": sorted(
                file["hashes"]["sha256"] for file in package.get("wheels") or [package["sdist"]]
            ),
        }
        for package in tomllib.loads(solved).get("packages", [])
    ]


def build_wheel(source: Path, out: Path) -> None:
    build = ["build", "--wheel", "--no-create-gitignore", f"--out-dir={out}"]
    try:
        run_uv(build, source)
    except Unsolvable as problem:
        if "No module named 'mlagents" not in str(problem):
            raise
        # A plugin's setup.py imports the names of its entry points, as Unity's example does.
        with tempfile.TemporaryDirectory() as names:
            wanted = [f"--target={names}", "--no-deps", "--python-version=3.10.12", "mlagents>=1"]
            run_uv(["pip", "install", *wanted], source)
            run_uv(build, source, PYTHONPATH=names)


def pins(versions: Mapping[str, str]) -> list[str]:
    return [f"{name}=={version}" for name, version in versions.items()]


def _compile(files: Mapping[str, Iterable[str]], python: str, *options: str) -> str:
    target = [
        f"--python-version={python}",
        f"--python-platform=x86_64-manylinux_{OLDEST_GLIBC.replace('.', '_')}",
        f"--only-binary={_NATIVE}",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for name, lines in files.items():
            Path(scratch, name).write_text("\n".join(lines), encoding="utf-8")
        return run_uv(["pip", "compile", "wanted.in", *target, *options], Path(scratch))


def run_uv(words: Sequence[str], folder: Path, **more: str) -> str:
    pips, bundle = index_variables(), ca_bundle()
    variables = {
        "UV_INDEX_URL": pips.get("PIP_INDEX_URL"),
        "UV_EXTRA_INDEX_URL": pips.get("PIP_EXTRA_INDEX_URL"),
        "UV_INSECURE_HOST": pips.get("PIP_TRUSTED_HOST"),
        "UV_INDEX_STRATEGY": "unsafe-best-match",  # As pip, which installs the result, chooses.
        "SSL_CERT_FILE": bundle and str(bundle),
    }
    common = ["--no-config", "--color=never", "--no-python-downloads", f"--python={sys.executable}"]
    try:
        done = subprocess.run(
            [sys.executable, "-I", "-m", "uv", *words, *common],
            cwd=folder,
            env=os.environ | {name: value for name, value in variables.items() if value} | more,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise HostError("The package index is too slow.", "Try again.") from None
    if not done.returncode:
        return done.stdout.decode()
    printed = re.sub(r"(?m)^warning: .*|[^\x00-\x7f]", "", done.stderr.decode(errors="replace"))
    problem = without_passwords(" ".join(printed.split()))
    if _UNREACHABLE.search(problem):
        raise HostError(
            f"Cannot reach the package index: {problem[:400]}",
            "Check the proxy, index and CA settings (docs/images.md), and try again.",
        )
    raise Unsolvable(problem)
