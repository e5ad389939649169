"""Reads the KEY=VALUE of `--set`. A value is typed as it would be in the trainer config."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from fleet.common.errors import InputError
from fleet.common.yaml_files import read_value

# As the API takes them: a mapping, or the texts of the flags.
Assignments = Mapping[str, Any] | Sequence[str]

LONGEST = 2000
_EXAMPLE = "Write it as KEY=VALUE, such as learning_rate=3e-4."


def read_assignments(given: Assignments) -> dict[str, str]:
    """The YAML text of each value, by its key."""
    if isinstance(given, Mapping):
        pairs = [(str(key), as_text(value)) for key, value in given.items()]
    else:
        pairs = list(map(_split, [given] if isinstance(given, str) else given))
    found: dict[str, str] = {}
    for key, text in pairs:
        if not all(key.split(".")) or not key.isprintable() or len(key + text) > LONGEST:
            limit = f"It may have {LONGEST:,} characters."
            raise InputError(f"--set cannot take the key {key[:80]!r}.", f"{_EXAMPLE} {limit}")
        if key in found:
            raise InputError(f"--set gives {key} twice.", "Keep one of the two.")
        found[key] = text
    return found


def value_of(key: str, text: str) -> Any:
    return read_value(text, f"--set {key}")


def alternatives(key: str, text: str) -> list[str]:
    """Splits `1,2` at its commas, but not at those within quotes or brackets."""
    listed = f"[{text}]"
    value_of(key, listed)
    node = yaml.compose(listed, yaml.SafeLoader)
    items = node.value if isinstance(node, yaml.SequenceNode) else []
    return [listed[it.start_mark.index : it.end_mark.index] for it in items]


def as_text(value: Any) -> str:
    """A text is taken as typed, so that "1e-4" and "true" mean what they do in a flag."""
    if isinstance(value, str):
        return value
    value = value.item() if hasattr(value, "item") else value  # One of numpy's numbers.
    try:
        text = yaml.safe_dump(value, default_flow_style=True, width=math.inf, allow_unicode=True)
    except yaml.YAMLError:
        raise InputError(
            f"A trainer config cannot hold a {type(value).__name__}.",
            "Give numbers, texts, lists and dictionaries.",
        ) from None
    return re.sub(r"\n(\.\.\.\n)?$", "", text)


def _split(word: str) -> tuple[str, str]:
    key, _, text = (part.strip() for part in str(word).partition("="))
    if not text:
        raise InputError(f"--set {key[:80]} has no value.", _EXAMPLE)
    return key, text
