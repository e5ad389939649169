"""Reads the tables of Unity's serialised files, in formats 17 to 22 (Unity 5.5 to 6000)."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# Gives the bytes at an offset, up to a length.
Read = Callable[[int, int], bytes]
MONO_BEHAVIOUR, MONO_SCRIPT, BUILD_SETTINGS = 114, 115, 141
# What a file that is damaged, or of another format, may raise.
UNREADABLE = (struct.error, ValueError, LookupError, OverflowError)
_LARGEST_TABLES = 256 << 20


class Cursor:
    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data = data
        self.position = position

    def take(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(layout, self.data, self.position)
        self.position += struct.calcsize(layout)
        return values

    def number(self) -> int:
        return int(self.take("<i")[0])

    def count(self) -> int:
        count = self.number()
        if not 0 <= count <= len(self.data):
            raise ValueError("not a count")
        return count

    def align(self) -> None:
        self.position += -self.position % 4

    def ended_text(self) -> str:
        start, self.position = self.position, self.data.index(b"\0", self.position) + 1
        return self.data[start : self.position - 1].decode()

    def counted_text(self) -> str:
        text: bytes = self.take(f"{self.count()}s")[0]
        self.align()
        return text.decode()

    def numbers(self) -> list[int]:
        return list(self.take(f"<{self.count()}i"))


@dataclass(frozen=True)
class Header:
    format: int
    tables_end: int
    data_offset: int
    unity_version: str
    platform: int
    tables_start: int

    @classmethod
    def read(cls, read: Read) -> "Header":
        cursor = Cursor(read(0, 256))
        size, _, version, data_offset = cursor.take(">IIII4x")
        if version >= 22:
            size, _, data_offset = cursor.take(">Iqq8x")
        if not 9 <= version < 100 or size > _LARGEST_TABLES:
            raise ValueError("not a serialised file")
        end = cursor.position + size
        return cls(version, end, data_offset, cursor.ended_text(), cursor.number(), cursor.position)


class SerializedFile:
    def __init__(self, read: Read) -> None:
        header = Header.read(read)
        if header.format < 17:
            raise ValueError("older than ML-Agents")
        self._read, self._start = read, header.data_offset
        cursor = Cursor(read(0, header.tables_end), header.tables_start)
        classes = _classes(cursor, header.format)
        count, layout = cursor.count(), "<qqIi" if header.format >= 22 else "<qIIi"
        if count:
            cursor.align()
        table = cursor.take(f"{count * struct.calcsize(layout)}s")[0]
        # Of the classes that Fleet reads: each one's offset and size, by its id.
        self.objects: dict[int, dict[int, tuple[int, int]]] = {
            it: {} for it in (MONO_BEHAVIOUR, MONO_SCRIPT, BUILD_SETTINGS)
        }
        for number, offset, size, kind in struct.iter_unpack(layout, table):
            if classes[kind] in self.objects:
                self.objects[classes[kind]][number] = offset, size
        cursor.take(f"{12 * cursor.count()}x")
        # A reference counts these from 1. 0 is the file itself.
        self.externals = [_external(cursor) for _ in range(cursor.count())]

    def content(self, place: tuple[int, int], at_most: int) -> Cursor:
        return Cursor(self._read(self._start + place[0], min(place[1], at_most)))


def _classes(cursor: Cursor, version: int) -> list[int]:
    has_trees, classes = cursor.take("?")[0], []
    for _ in range(cursor.count()):
        classes.append(cursor.take("<i3x")[0])
        cursor.take("32x" if classes[-1] == MONO_BEHAVIOUR else "16x")
        if has_trees:
            nodes, names = cursor.count(), cursor.count()
            cursor.take(f"{nodes * (32 if version >= 19 else 24) + names}x")
            if version >= 21:
                cursor.numbers()
    return classes


def _external(cursor: Cursor) -> str:
    cursor.ended_text()
    cursor.take("20x")
    return cursor.ended_text().rpartition("/")[2].lower()
