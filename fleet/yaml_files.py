"""Reads the YAML files that users write, however their editor saved them."""

import codecs
from pathlib import Path
from typing import Any

import yaml

from fleet.errors import InputError

MOST_BYTES = 256 << 10
DEEPEST = 32
# Counted with aliases expanded, since a small file can stand for billions of values.
MOST_VALUES = 100_000

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


def read_mapping(path: Path, what: str) -> dict[Any, Any]:
    return values_of(read_nodes(path, what), path)


def values_of(node: yaml.MappingNode | None, path: Path) -> dict[Any, Any]:
    """Typed as mlagents-learn would type them."""
    try:
        return dict(yaml.SafeLoader("").construct_document(node)) if node else {}
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise _malformed(path, error) from None


def read_nodes(path: Path, what: str) -> yaml.MappingNode | None:
    """The file's tree, with values as text and line numbers. None if it is empty."""
    text = _read_text(path, what)
    try:
        _check_size(text, path)
        node = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, ValueError) as error:
        raise _malformed(path, error) from None
    if node is None or isinstance(node, yaml.MappingNode):
        return node
    raise InputError(
        f"{path} is not a {what}: it holds no `name: value` lines.",
        "Check that it is the right file, and that each colon has a space after it.",
    )


def _read_text(path: Path, what: str) -> str:
    if not path.exists() or path.is_dir():
        raise InputError(f"There is no {what} at {path.absolute()}.", "Check the path.")
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise _too_big(path, f"{MOST_BYTES >> 10} KiB")
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), None)
    if encoding is None and b"\0" in content[:2]:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    for guess in [encoding] if encoding else ["utf-8-sig", "cp1252"]:
        try:
            text = content.decode(guess)
        except UnicodeError:
            continue
        # Text copied from a web page is indented with no-break spaces, which YAML takes as letters.
        return text.replace("\N{NO-BREAK SPACE}", " ").removesuffix("\x1a")
    raise InputError(f"{path} is not text.", f"Check that it is the {what}, and save it as UTF-8.")


def _check_size(text: str, path: Path) -> None:
    total = 0
    # Of each anchor: how many values it stands for, and how deep they go.
    anchors: dict[str | None, tuple[int, int]] = {}
    opened: list[tuple[str | None, int]] = []
    heights = [0]
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            heights.append(0)
            anchors[event.anchor] = (MOST_VALUES, 0)  # Used inside itself, it has no end.
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchors[anchor] = (total - before, heights.pop() + 1)
            heights[-1] = max(heights[-1], anchors[anchor][1])
        elif isinstance(event, yaml.AliasEvent):
            size, height = anchors.get(event.anchor, (1, 0))
            total += size
            heights[-1] = max(heights[-1], height)
        elif isinstance(event, yaml.ScalarEvent):
            total += 1
        if total > MOST_VALUES or len(opened) + heights[-1] > DEEPEST:
            raise _too_big(path, f"{MOST_VALUES:,} values or {DEEPEST} levels")


def _too_big(path: Path, limit: str) -> InputError:
    return InputError(f"{path} passes the limit of {limit}.", "Check that it is the right file.")


def _malformed(path: Path, error: Exception) -> InputError:
    where, problem = str(path), str(error).splitlines()[0]
    fix = "Mend that line. Put quotes around a value that holds a colon or starts with a symbol."
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        where = f"{path}, line {error.problem_mark.line + 1},"
        problem = " ".join(filter(None, [error.context, error.problem]))
    if "'\\t'" in problem:
        fix = "Use spaces in place of the tab."
    elif "escape" in problem:
        fix = "Write a Windows path with forward slashes, or in single quotes."
    return InputError(f"{where} is not valid YAML: {problem}.", fix)
