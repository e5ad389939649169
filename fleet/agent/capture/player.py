"""Describes a build: its hash, and the libraries that its player gets on this machine."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from fleet.agent.capture.machine import output_of, text_of

# What runs and copying leave, and what Fleet adds to its own copy.
_NOT_OF_THE_BUILD = re.compile(
    r"/(\.|ML-Agents/Timers/|__pycache__/|mono_crash\.|Thumbs\.db|Managed/libgrpc)|\.debug$"
)
# A player does without these when they cannot be loaded.
_OPTIONAL_LIBRARY = re.compile(r"libdecor-|ScreenSelector")


def build_hash(executable: str, names: Iterable[str], digest_of: Callable[[str], str]) -> str:
    """Of the executable, the engine and the data folder. Names count from the build's folder."""
    data = re.sub(r"\.x86(_64)?$", "", executable) + "_Data/"
    own = [it for it in names if it.startswith(data) or it in (executable, "UnityPlayer.so")]
    listing = [(it, digest_of(it)) for it in sorted(own) if not _NOT_OF_THE_BUILD.search(it)]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()


def describe_build(executable: Path) -> dict[str, Any]:
    def digest_of(name: str) -> str:
        digest = hashlib.sha256()
        with (executable.parent / name).open("rb") as file:
            for chunk in iter(lambda: file.read(1 << 20), b""):
                digest.update(chunk)
        return digest.hexdigest()

    folder = executable.parent
    paths = [*folder.glob("*"), *(folder / f"{executable.stem}_Data").rglob("*")]
    names = {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}
    binaries = [
        path
        for name, path in names.items()
        if path == executable or (name.endswith(".so") and not _OPTIONAL_LIBRARY.search(name))
    ]
    whole = build_hash(executable.name, names, digest_of)
    return {
        "build": {"executable": executable.name, "sha256": whole},
        "libraries": _libraries(executable, binaries, {path.name for path in names.values()}),
    }


def _libraries(executable: Path, binaries: list[Path], own: set[str]) -> dict[str, str | None]:
    """The file that each name leads to, or None. A running player shows those it opened itself."""
    linked = output_of("ldd", *map(str, binaries))
    found = dict(re.findall(r"^\s+(\S+) => (/.*(?= \(0x)|not found)", linked, re.M))
    for process in Path("/proc").glob("[0-9]*"):
        if text_of(process / "cmdline").partition("\0")[0].endswith(executable.name):
            mapped = re.findall(
                r"/.*/(lib[^/\n]+?\.so(?:\.\d+)?)(\S*)$", text_of(process / "maps"), re.M
            )
            found.update({name: name + rest for name, rest in mapped})
    return {
        name: None if path == "not found" else os.path.basename(os.path.realpath(path))
        for name, path in sorted(found.items())
        if name not in own
    }
