"""A trainer config that knows the line of each of its keys."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from fleet.errors import InputError
from fleet.yaml_files import read_nodes, values_of

# From the top of the file down to one value.
Keys = tuple[Any, ...]


@dataclass(frozen=True)
class ConfigFile:
    path: Path = Path()
    values: dict[Any, Any] = field(default_factory=dict)
    tree: yaml.Node | None = None

    @classmethod
    def read(cls, path: Path) -> "ConfigFile":
        tree = read_nodes(path, "trainer config")
        if not (values := values_of(tree, path)):
            raise InputError(f"The trainer config {path} is empty.", "Fill it in, or leave it out.")
        return cls(path, values, tree)

    @property
    def is_old_format(self) -> bool:
        """Before mlagents 0.17, each behaviour was a section at the top, with flat settings."""
        sections = [it for it in self.values.values() if isinstance(it, dict)]
        flat = any({"trainer", "batch_size", "max_steps"} & set(it) for it in sections)
        is_nested = any({"trainer_type", "hyperparameters"} & set(it) for it in sections)
        return flat and not is_nested and not {"behaviors", "default_settings"} & set(self.values)

    def where(self, keys: Keys) -> str:
        """The line of the deepest of the keys that is in the file."""
        node, line = self.tree, 1
        for key in keys:
            if isinstance(node, yaml.SequenceNode):
                node = node.value[key]
                line = node.start_mark.line + 1
            elif isinstance(node, yaml.MappingNode):
                pairs = [pair for pair in node.value if pair[0].value == str(key)]
                if not pairs:
                    break
                line, node = pairs[-1][0].start_mark.line + 1, pairs[-1][1]
        return f"{self.path}, line {line}"


def closest(word: object, known: Iterable[str]) -> str | None:
    by_lower_case = {str(it).lower(): str(it) for it in known}
    found = difflib.get_close_matches(str(word)[:100].lower(), by_lower_case, n=1, cutoff=0.7)
    return by_lower_case[found[0]] if found else None
