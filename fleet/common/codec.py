"""Turns Fleet's dataclasses into JSON values and back, so that a plan can be sent or queued."""

import dataclasses
import types
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from fleet.common.filesets import File

Value = TypeVar("Value")


def encode(value: Any) -> Any:
    """A file becomes its digest: its content travels apart."""
    if isinstance(value, File):
        return [value.digest, value.executable]
    if dataclasses.is_dataclass(value):
        return {
            field.name: encode(getattr(value, field.name)) for field in dataclasses.fields(value)
        }
    if isinstance(value, Mapping):
        return {key: encode(inner) for key, inner in value.items()}
    if isinstance(value, (list, tuple)):
        return [encode(inner) for inner in value]
    return value.as_posix() if isinstance(value, Path) else value


def decode(kind: type[Value], data: Any, blobs: Path = Path()) -> Value:
    """`blobs` is the folder that has the files, by digest."""
    return typing.cast(Value, _decode(kind, data, blobs))


def _decode(kind: Any, data: Any, blobs: Path) -> Any:
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if data is None:
        return None
    if origin in (types.UnionType, typing.Union):
        return _decode(inner[0], data, blobs)
    if origin in (list, tuple):
        return origin(_decode(inner[0], item, blobs) for item in data)
    if origin in (dict, Mapping):
        return {key: _decode(inner[1], item, blobs) for key, item in data.items()}
    if kind is File:
        return File(blobs / data[0], executable=data[1], known_digest=data[0])
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        return kind(**{name: _decode(hints[name], item, blobs) for name, item in data.items()})
    return Path(data) if kind is Path else data
