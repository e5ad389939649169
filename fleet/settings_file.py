"""Reads and writes fleet.yaml."""

import difflib
import os
from pathlib import Path
from typing import Any

import yaml

from fleet.errors import InputError
from fleet.quantities import whole_number
from fleet.settings import ABOUT, converted
from fleet.yaml_files import read_nodes

NAME = "fleet.yaml"
FORMAT = 1
_NULL = "tag:yaml.org,2002:null"


def read_settings(path: Path) -> dict[str, Any]:
    """The settings that the file gives. Its paths count from its own folder."""
    tree = read_nodes(path, "settings file")
    entries: dict[str, tuple[str, yaml.Node]] = {}
    for key, value in tree.value if tree else []:
        name = str(key.value).strip().lower().replace("-", "_")
        where = f"{path}, line {key.start_mark.line + 1}: {name[:80]}"
        if name in entries:
            raise InputError(f"{where} is given twice.", "Keep one of the two lines.")
        entries[name] = (where, value)
    # First, since a later format may have keys that this one lacks.
    if "format" in entries:
        _check_format(*entries.pop("format"))
    settings = {}
    for name, (where, value) in entries.items():
        if name not in ABOUT:
            raise InputError(f"{where} is not a setting of Fleet's.", _suggestion(name))
        if value.tag != _NULL:
            settings[name] = converted(ABOUT[name].convert, _text(where, value), where)
            if ABOUT[name].is_path:
                written = os.path.expanduser(settings[name].replace("\\", "/"))
                settings[name] = str(path.parent / written)
    return settings


def starter_text(found: dict[str, str]) -> str:
    """Every setting, explained. Those not found are commented out."""
    lines = ["# Settings for `fleet train`. Flags beat them.", f"format: {FORMAT}"]
    for name, about in ABOUT.items():
        lines += ["", f"# {about.help[0].upper()}{about.help[1:]}."]
        if name in found:
            lines.append(yaml.safe_dump({name: found[name]}, allow_unicode=True).rstrip())
        else:
            lines.append(f"# {name}: {about.example}")
    return "\n".join(lines) + "\n"


def _text(where: str, node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise InputError(
            f"{where} takes one value, not a list or a section.",
            "Put the value on the same line, in quotes if it starts with a bracket.",
        )
    return str(node.value).strip()


def _check_format(where: str, node: yaml.Node) -> None:
    if converted(whole_number(1), _text(where, node), where) > FORMAT:
        raise InputError(f"{where} is that of a newer Fleet.", "Upgrade mlagents-fleet.")


def _suggestion(name: str) -> str:
    if name in ("behaviors", "default_settings", "env_settings", "default"):
        return "That belongs in the trainer config, a file of its own."
    close = difflib.get_close_matches(name, ABOUT, n=1)
    return f"Did you mean {close[0]}?" if close else f"The settings are: {', '.join(ABOUT)}."
