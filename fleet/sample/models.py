"""Checks that a file is a model of the sample's behaviour, as Unity would need it."""

import math
import struct
from collections.abc import Iterator
from pathlib import Path

from fleet.builds.serialized import UNREADABLE, Cursor

_OBSERVATIONS, _ACTIONS = {"obs_0", "vector_observation"}, {"continuous_actions", "action"}
# Field numbers in ONNX's messages.
_GRAPH, _WEIGHTS, _INPUT, _OUTPUT, _NAME, _TYPE, _DATA = 7, 5, 11, 12, 1, 2, 9
_FLOAT = 1


def model_problem(path: Path) -> str | None:
    try:
        read = _onnx if path.suffix == ".onnx" else _barracuda
        inputs, outputs, weights = read(path.read_bytes())
    except (*UNREADABLE, TypeError):
        return "it cannot be read"
    if not (inputs & _OBSERVATIONS and outputs & _ACTIONS):
        return "it lacks the observations or the actions"
    floats = struct.unpack_from(f"<{len(weights) // 4}f", weights)
    return None if any(floats) and all(map(math.isfinite, floats)) else "its weights are not sound"


def _onnx(content: bytes) -> tuple[set[str], set[str], bytes]:
    graph = list(_fields(dict(_fields(content))[_GRAPH]))
    parts = {
        kind: [dict(_fields(it)) for number, it in graph if number == kind]
        for kind in (_INPUT, _OUTPUT, _WEIGHTS)
    }
    inputs, outputs = ({it[_NAME].decode() for it in parts[kind]} for kind in (_INPUT, _OUTPUT))
    floats = [it for it in parts[_WEIGHTS] if it[_TYPE] == bytes([_FLOAT])]
    return inputs, outputs, b"".join(it.get(_DATA, b"") for it in floats)


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """Of a protobuf message. A number comes as its bytes."""
    position = 0

    def number() -> int:
        nonlocal position
        value = shift = 0
        while True:
            byte, position = message[position], position + 1
            value, shift = value | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return value

    while position < len(message):
        tag = number()
        length = number() if tag & 7 == 2 else {0: 0, 1: 8, 5: 4}[tag & 7]
        start = position
        if tag & 7 == 0:
            number()
        position += length
        if position > len(message):
            raise ValueError("cut short")
        yield tag >> 3, message[start:position]


def _barracuda(content: bytes) -> tuple[set[str], set[str], bytes]:
    """The `.nn` format of the TensorFlow releases. The weights come last."""
    cursor, inputs = Cursor(content, 8), set()

    def text() -> str:
        return str(cursor.take(f"{cursor.count()}s")[0].decode())

    for _ in range(cursor.count()):
        inputs.add(text())
        cursor.numbers()
    return inputs, {text() for _ in range(cursor.count())}, content[-4096:]
