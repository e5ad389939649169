"""Reads which version of the ML-Agents package a build was made with."""

import mmap
import re
from pathlib import Path

from fleet.builds.executable import data_folder

# In the assembly's table of strings, the version follows this key. Each string is a length
# byte, UTF-16 text and a flag byte.
VERSION_KEY = "com.unity.ml-agents_version"
_VERSION = re.compile(r"\d+\.\d+\.\d+(-[a-z]+(\.\d+)?)?")


def package_version(executable: Path) -> str | None:
    assembly = data_folder(executable) / "Managed" / "Unity.ML-Agents.dll"
    if not assembly.is_file() or not assembly.stat().st_size:
        return None
    with assembly.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        key = VERSION_KEY.encode("utf-16-le")
        start = data.find(key)
        entry = data[start + len(key) + 1 : start + len(key) + 129] if start >= 0 else b""
    text = entry[1 : entry[0]].decode("utf-16-le", "replace") if entry else ""
    return text if _VERSION.fullmatch(text) else None
