"""Reads and writes fleet.yaml."""

import difflib
import os
import re
from pathlib import Path
from typing import Any

import yaml

from fleet.common.errors import InputError
from fleet.common.urls import is_url
from fleet.common.yaml_files import read_nodes
from fleet.settings.hosts import Host, checked_name
from fleet.settings.table import ABOUT, About, converted
from fleet.settings.values import MOST_ENVS, address, line, whole_number

NAME = "fleet.yaml"
FORMAT = 1
_NULL = "tag:yaml.org,2002:null"
_HOST_KEYS = {
    "host": About(line, "", ""),
    "envs": About(whole_number(0, MOST_ENVS), "", ""),
    "address": About(address, "", ""),
    "dir": ABOUT["host_dir"],
    "identity": ABOUT["identity"],
}
_HOSTS_EXAMPLE = """
# Where to train. The first host has the trainer; environments are spread by core count.
# hosts:
#   - gpubox
#   - host: me@other:2222
#     envs: 2
"""

Entries = dict[str, tuple[str, yaml.Node]]


def read_settings(path: Path) -> dict[str, Any]:
    """The settings that the file gives. Its paths count from its own folder."""
    tree = read_nodes(path, "settings file")
    entries = _entries(tree, path) if tree else {}
    # First, since a later format may have keys that this one lacks.
    if "format" in entries:
        _check_format(*entries.pop("format"))
    hosts = {"hosts": _hosts(*entries.pop("hosts"), path)} if "hosts" in entries else {}
    return _values(entries, ABOUT, path) | hosts


def _entries(mapping: yaml.MappingNode, path: Path) -> Entries:
    entries: Entries = {}
    for key, value in mapping.value:
        name = str(key.value).strip().lower().replace("-", "_")
        where = f"{path}, line {key.start_mark.line + 1}: {name[:80]}"
        name = "snapshot" if name == "from" else name
        if name in entries:
            raise InputError(f"{where} is given twice.", "Keep one of the two lines.")
        entries[name] = (where, value)
    return entries


def _values(entries: Entries, known: dict[str, About], path: Path) -> dict[str, Any]:
    values = {}
    for name, (where, node) in entries.items():
        if name not in known:
            raise InputError(f"{where} is not a setting of Fleet's.", _suggestion(name, known))
        if node.tag != _NULL:
            is_list = known[name].many and isinstance(node, yaml.SequenceNode)
            each = [
                _value(known[name], where, it, path) for it in (node.value if is_list else [node])
            ]
            values[name] = tuple(each) if known[name].many else each[0]
    return values


def _value(about: About, where: str, node: yaml.Node, path: Path) -> Any:
    value = converted(about.convert, _text(where, node), where)
    is_relative = about.may_be_path and re.match(r"\.\.?([/\\]|$)", value)
    if (about.is_path and not is_url(value)) or is_relative:
        joined = path.parent / os.path.expanduser(value.replace("\\", "/"))
        return str(joined if about.is_path else joined.absolute())
    return value


def _hosts(where: str, node: yaml.Node, path: Path) -> tuple[Host, ...]:
    hosts = []
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        if isinstance(item, yaml.MappingNode):
            values = _values(_entries(item, path), _HOST_KEYS, path)
            if "host" not in values:
                raise InputError(f"{where} has an entry with no `host`.", "Add `host: NAME` to it.")
            hosts.append(Host(checked_name(values.pop("host")), **values))
        elif item.tag != _NULL:
            hosts.append(Host(checked_name(_text(where, item))))
    return tuple(hosts)


def starter_text(found: dict[str, str]) -> str:
    """Every setting, explained. Those not found are commented out."""
    lines = ["# Settings for `fleet train`. Flags beat them.", f"format: {FORMAT}"]
    for name, about in ABOUT.items():
        lines += ["", f"# {about.help[0].upper()}{about.help[1:]}."]
        if name in found:
            lines.append(yaml.safe_dump({name: found[name]}, allow_unicode=True).rstrip())
        else:
            lines.append(f"# {name}: {about.example}")
    return "\n".join([*lines, _HOSTS_EXAMPLE])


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


def _suggestion(name: str, known: dict[str, About]) -> str:
    if name in ("behaviors", "default_settings", "env_settings", "default"):
        return "That belongs in the trainer config, a file of its own."
    close = difflib.get_close_matches(name, [*known, "hosts"], n=1)
    return f"Did you mean {close[0]}?" if close else f"The settings are: {', '.join(known)}."
