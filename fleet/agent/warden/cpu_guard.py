"""Keeps the player's gRPC 1.10 from writing past its array of CPUs.

gRPC sizes that by the count of online CPUs, and indexes it with sched_getcpu(). The guard is a
library whose sched_getcpu() returns 0. It is written out here, since no host need have a compiler.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Mapping
from pathlib import Path

NAME = "libfleet_cpu_guard.so"
_RETURN_ZERO = b"\x31\xc0\xc3"  # xor eax, eax; ret
_SYMBOL = b"\0sched_getcpu\0"
# Where each part lies, in the file and in memory. The dynamic section has a page to itself,
# since older loaders write to it.
_HASH, _SYMBOLS, _NAMES, _CODE, _DYNAMIC = 0x200, 0x220, 0x260, 0x280, 0x1000


def is_needed() -> bool:
    return max(os.sched_getaffinity(0)) >= os.sysconf("SC_NPROCESSORS_ONLN")


def guard_variables(folder: Path, inherited: Mapping[str, str]) -> dict[str, str]:
    (folder / NAME).write_bytes(_library())
    wanted = {"LD_PRELOAD": str(folder / NAME)}
    if " " in str(folder):  # LD_PRELOAD splits its value at spaces.
        wanted = {"LD_PRELOAD": NAME, "LD_LIBRARY_PATH": str(folder)}
    return {name: ":".join(filter(None, [it, inherited.get(name)])) for name, it in wanted.items()}


def _library() -> bytes:
    # DT_HASH, DT_STRTAB, DT_SYMTAB, DT_STRSZ, DT_SYMENT and the end.
    dynamic = struct.pack("<12Q", 4, _HASH, 5, _NAMES, 6, _SYMBOLS, 10, len(_SYMBOL), 11, 24, 0, 0)
    # Kind, permissions, start and size: the code, the data, the data as dynamic, and the stack.
    segments = [
        (1, 5, 0, _DYNAMIC),
        (1, 6, _DYNAMIC, len(dynamic)),
        (2, 6, _DYNAMIC, len(dynamic)),
        (0x6474E551, 6, 0, 0),
    ]
    header = struct.pack(
        "<16sHHIQQQIHHHHHH",
        b"\x7fELF\2\1\1",
        3,
        62,
        1,
        0,
        64,
        0,
        0,
        64,
        56,
        len(segments),
        64,
        0,
        0,
    )
    for kind, permissions, start, size in segments:
        header += struct.pack("<II6Q", kind, permissions, start, start, start, size, size, 0x1000)
    parts = {
        _HASH: struct.pack("<5I", 1, 2, 1, 0, 0),  # One bucket, which leads to symbol 1.
        _SYMBOLS: bytes(24) + struct.pack("<IBBHQQ", 1, 0x12, 0, 1, _CODE, len(_RETURN_ZERO)),
        _NAMES: _SYMBOL,
        _CODE: _RETURN_ZERO,
        _DYNAMIC: dynamic,
    }
    for start, content in parts.items():
        header = header.ljust(start, b"\0") + content
    return header
