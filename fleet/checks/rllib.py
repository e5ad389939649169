"""Refuses RLlib's IMPALA with an LSTM and several passes, on the Rays where that crashes.

A script is read, not run: only settings that it spells out are seen.
"""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fleet.common.errors import InputError
from fleet.common.findings import Finding, mismatch
from fleet.common.text_files import read_text
from fleet.common.versions import version_key
from fleet.common.yaml_files import read_mapping
from fleet.software.overrides import Overrides

_FIXED_IN = (1, 4)
_PASSES = ("num_sgd_iter", "num_epochs")
_LARGEST_SCRIPT = 1 << 20


def is_experiment(values: dict[Any, Any]) -> bool:
    """Whether it is a file for `rllib train`."""
    sections = [it for it in (values, *values.values()) if isinstance(it, dict)]
    return any({"run", "config"} <= set(it) for it in sections)


def check_rllib(paths: Sequence[Path], overrides: Overrides, *, allowed: bool) -> Iterator[Finding]:
    if not (ray := _failing_ray(overrides)):
        return
    found = [pair for path in paths for pair in _settings_in(path)]
    passes = [it for name, it in found if name in _PASSES and type(it) is int and it > 1]
    is_impala = any("impala" in str(it).lower() for name, it in found if name in ("run", "name"))
    if is_impala and passes and ("use_lstm", True) in found:
        yield mismatch(
            "rllib-lstm-batch-reuse",
            f"On {ray}, IMPALA with an LSTM and {passes[0]} passes over each batch ends in an "
            "IndexError.",
            "Set num_sgd_iter to 1, or use Ray 1.4.0 or later, as --variant rllib has.",
            allowed=allowed,
        )


def _failing_ray(overrides: Overrides) -> str | None:
    """The requirement that asks for a Ray with this bug, if any."""
    wanted = overrides.requirement("ray") or f"ray=={overrides.pins.get('ray') or 99}"
    from packaging.requirements import Requirement  # Slow to import.

    for bound in Requirement(wanted).specifier:
        key = version_key(bound.version)
        if bound.operator == "~=":
            key = (*key[:-1], 999)
        elif bound.version.endswith("*"):
            key = (*key, 999)
        is_upper = bound.operator in ("==", "===", "~=", "<=")
        if (is_upper and key < _FIXED_IN) or (bound.operator == "<" and key <= (*_FIXED_IN, 0)):
            return wanted
    return None


def _settings_in(path: Path) -> list[tuple[str, Any]]:
    with suppress(InputError, OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        if path.suffix in (".yaml", ".yml"):
            return list(_pairs(read_mapping(path, "config")))
        if path.suffix == ".py":
            tree = ast.parse(read_text(path, "script", _LARGEST_SCRIPT))
            return [pair for node in ast.walk(tree) for pair in _spelled_out(node)]
    return []


def _pairs(values: dict[Any, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        yield from _pairs(value) if isinstance(value, dict) else [(name, value)]


def _spelled_out(node: ast.AST) -> Iterator[tuple[str, Any]]:
    named: list[tuple[Any, ast.expr]] = []
    if isinstance(node, ast.keyword):
        named = [(node.arg, node.value)]
    elif isinstance(node, ast.Dict):
        named = [
            (getattr(k, "value", None), v) for k, v in zip(node.keys, node.values, strict=True)
        ]
    elif isinstance(node, ast.Assign):
        key = getattr(getattr(node.targets[0], "slice", None), "value", None)
        named = [(key or getattr(node.targets[0], "attr", None), node.value)]
    elif isinstance(node, ast.Call):
        yield "name", getattr(node.func, "attr", getattr(node.func, "id", ""))
        named = [("name", it) for it in node.args[:1]]
    yield from ((name, it.value) for name, it in named if isinstance(it, ast.Constant))
