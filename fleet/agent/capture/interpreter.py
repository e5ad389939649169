"""Describes the Python that runs it, and its packages. It imports none of them."""

from __future__ import annotations

import json
import platform
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit


def describe_python() -> dict[str, Any]:
    packages: dict[str, Any] = {}
    folders = [Path(entry) for entry in sys.path if entry]
    for info in (it for folder in folders for it in sorted(folder.glob("*.*-info"))):
        text = _read(info / "METADATA") or _read(info / "PKG-INFO") or _read(info)
        name, version = (re.search(f"^{key}: *(.+)", text, re.M) for key in ("Name", "Version"))
        if name and version:
            package = {"version": version[1].strip(), **_origin(info)}
            if "[mlagents." in _read(info / "entry_points.txt"):
                package["plugin"] = True
            packages.setdefault(re.sub(r"[-_.]+", "-", name[1].strip()).lower(), package)
    built = next(filter(None, (_read(folder / "torch/version.py") for folder in folders)), "")
    torch = dict(re.findall(r"^_*(version|cuda)_*\b[^=]*= *.(\d[\w.+]*)", built, re.M))
    return {
        "python": {"version": platform.python_version(), "executable": sys.executable},
        "torch": {"version": torch.get("version"), "cuda": torch.get("cuda")},
        "packages": dict(sorted(packages.items())),
    }


def without_login(url: str) -> str:
    """Also without a query or a conda token. `git@` is no secret, and SSH needs it."""
    url = re.sub(r"(?<=://)(?!git@[^@]*$).*@|^[^/@]*:[^/@]*@", "", url)
    return re.sub(r"[?#].*|/t/[^/]+(?=/)", "", url)


def _origin(info: Path) -> dict[str, Any]:
    """Nothing, for a package from an index."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        direct = json.loads(_read(info / "direct_url.json"))
        if "dir_info" in direct:
            path = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(urlsplit(direct["url"]).path))
            folder = Path(path, direct.get("subdirectory", ""))
            return _checkout(folder, bool(direct["dir_info"].get("editable")))
        commit = direct.get("vcs_info", {}).get("commit_id")
        found = {"commit": commit, "subdirectory": direct.get("subdirectory")}
        return {"url": without_login(direct["url"]), **{k: v for k, v in found.items() if v}}
    return _checkout(info.parent, True) if (info.parent / "setup.py").is_file() else {}


def _checkout(folder: Path, editable: bool) -> dict[str, Any]:
    def git(*words: str) -> str:
        command = ["git", "-c", "safe.directory=*", "-c", "core.fsmonitor=", "-C", str(folder)]
        with suppress(OSError, subprocess.SubprocessError):
            done = subprocess.run([*command, *words], capture_output=True, timeout=30, check=True)
            return done.stdout.decode(errors="replace").strip()
        return ""

    found: dict[str, Any] = {"folder": str(folder), "editable": editable}
    if git("ls-files", "setup.py", "pyproject.toml"):
        found["commit"] = git("rev-parse", "HEAD")
        found["subdirectory"] = git("rev-parse", "--show-prefix").rstrip("/")
        found["url"] = without_login(git("config", "remote.origin.url"))
        found["changed"] = bool(git("status", "--porcelain", "--untracked-files=no", "."))
    return found


def _read(path: Path) -> str:
    with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
        return file.read(20000)
    return ""


if __name__ == "__main__":
    print("\n" + json.dumps(describe_python()))
