"""Reads notes in 64-bit ELF files: a crash dump's mapped files, and a symbol file's build id."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_NOTE_SEGMENT, _NOTE_SECTION = 4, 7
_BUILD_ID, _AUXILIARY_VECTOR, _MAPPED_FILES = (b"GNU", 3), (b"CORE", 6), (b"CORE", 0x46494C45)
_ENTRY_POINT = 9
_LARGEST_NOTES = 64 << 20
# A size limit or a full disk may have cut a core short.
_DAMAGED = (struct.error, OSError, OverflowError, ValueError)


@dataclass(frozen=True)
class Mapping:
    start: int
    end: int
    offset: int
    path: str


class Core:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.mappings: list[Mapping] = []
        entry = 0
        with suppress(*_DAMAGED):
            for kind, content in _notes(path):
                if kind == _MAPPED_FILES:
                    self.mappings = _mappings(content)
                elif kind == _AUXILIARY_VECTOR:
                    entry = dict(struct.iter_unpack("<QQ", content)).get(_ENTRY_POINT, 0)
        program = self.mapping_at(entry)
        # Not always the player's own file, which may be a script.
        self.program = program.path if program else None

    def mapping_at(self, address: int) -> Mapping | None:
        return next((it for it in self.mappings if it.start <= address < it.end), None)


def build_id(path: Path) -> str | None:
    with suppress(*_DAMAGED):
        return next((content.hex() for kind, content in _notes(path) if kind == _BUILD_ID), None)
    return None


def _notes(path: Path) -> Iterator[tuple[tuple[bytes, int], bytes]]:
    with path.open("rb") as file:
        segments, sections, segment_count, section_count = struct.unpack(
            "<32xQQ8xH2xH2x", file.read(64)
        )
        # A symbol file's segments describe the stripped file, and a core has no sections.
        start, count, layout, wanted = (
            (sections, section_count, "<4xI16xQQ24x", _NOTE_SECTION)
            if section_count > 1
            else (segments, segment_count, "<I4xQ16xQ16x", _NOTE_SEGMENT)
        )
        file.seek(start)
        table = file.read(count * struct.calcsize(layout))
        for kind, offset, size in struct.iter_unpack(layout, table):
            if kind == wanted:
                file.seek(offset)
                yield from _records(file.read(min(size, _LARGEST_NOTES)))


def _records(notes: bytes) -> Iterator[tuple[tuple[bytes, int], bytes]]:
    position = 0
    while position + 12 <= len(notes):
        name_size, size, kind = struct.unpack_from("<III", notes, position)
        content = position + 12 + (name_size + 3) // 4 * 4
        yield (notes[position + 12 : content].rstrip(b"\0"), kind), notes[content : content + size]
        position = content + (size + 3) // 4 * 4


def _mappings(note: bytes) -> list[Mapping]:
    count, page = struct.unpack_from("<QQ", note)
    spans = struct.iter_unpack("<QQQ", note[16 : 16 + 24 * count])
    paths = note[16 + 24 * count :].split(b"\0")
    return [
        Mapping(start, end, pages * page, os.fsdecode(path))
        for (start, end, pages), path in zip(spans, paths)
    ]
