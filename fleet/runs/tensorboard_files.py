"""Reads scalars from TensorBoard's event files. Its own reader would bring in numpy and gRPC."""

import operator
import struct
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

# Protobuf's field numbers: of an Event, of its Summary, and of one Value in that.
_STEP, _SUMMARY, _VALUE, _TAG, _NUMBER = 2, 5, 1, 1, 2
_VARINT, _SIZED, _FIXED_SIZES = 0, 2, {1: 8, 5: 4}
_LARGEST_RECORD = 64 << 20


def read_scalars(folder: Path, tags: Collection[str]) -> dict[str, list[tuple[int, float]]]:
    """Steps that a resumed run took again replace the earlier ones."""
    curves: dict[str, list[tuple[int, float]]] = {tag: [] for tag in tags}
    wanted = [tag.encode() for tag in tags]
    for path in sorted(folder.glob("events.out.tfevents*")):
        for record in (it for it in _records(path) if any(tag in it for tag in wanted)):
            with suppress(LookupError, TypeError, AttributeError, struct.error):
                for tag, step, value in _scalars(record):
                    curve = curves.get(tag, [])
                    while curve and curve[-1][0] >= step:
                        curve.pop()
                    curve.append((step, value))
    return curves


def _records(path: Path) -> Iterator[bytes]:
    """Each has a length and a checksum before it, and a checksum after. The last may be cut."""
    with path.open("rb") as file:
        while len(head := file.read(12)) == 12:
            size = int.from_bytes(head[:8], "little")
            if size > _LARGEST_RECORD or len(record := file.read(size + 4)) < size + 4:
                return
            yield record[:size]


def _scalars(record: bytes) -> Iterator[tuple[str, int, float]]:
    event = dict(_fields(record))
    for number, content in _fields(event[_SUMMARY]):
        if number == _VALUE:
            value = dict(_fields(content))
            tag = value[_TAG].decode(errors="replace")
            yield tag, operator.index(event.get(_STEP, 0)), struct.unpack("<f", value[_NUMBER])[0]


def _fields(message: bytes) -> Iterator[tuple[int, Any]]:
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        if key & 7 == _VARINT:
            number, at = _varint(message, at)
            yield key >> 3, number
        else:
            size, at = _varint(message, at) if key & 7 == _SIZED else (_FIXED_SIZES[key & 7], at)
            yield key >> 3, message[at : at + size]
            at += size


def _varint(message: bytes, at: int) -> tuple[int, int]:
    number = 0
    for count in range(10):
        number |= (message[at + count] & 0x7F) << 7 * count
        if message[at + count] < 0x80:
            return number, at + count + 1
    raise IndexError
