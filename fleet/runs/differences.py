"""Tells how the settings of two launches, or of many runs, differ."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import dropwhile
from typing import Any

import yaml

# Each setting by its path in the trainer config. Those of the run itself have a path of one name.
Flat = dict[tuple[str, ...], Any]

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MOST_CHANGES = 12
# These say where a run is kept or which of the seeds it is, and not how it learns.
_IGNORED = {
    ("checkpoint_settings",),
    *(("env_settings", it) for it in ("seed", "base_port", "env_path")),
}
_IGNORED_FLAGS = ("--seed", "--run-id", "--results-dir", "--env", "--resume", "--force")
# Those of Fleet's settings that the plan gives more exactly, or that only name a file.
_SAID_BY_THE_PLAN = ("config", "env", "results_dir", "num_envs", "release", "graphics", "runtime")


def settings_in(config: str) -> Flat:
    """Of a trainer config or a configuration.yaml. Empty if that is damaged."""
    with suppress(yaml.YAMLError, ValueError, RecursionError):
        return dict(_flattened(yaml.load(config, _LOADER), ()))
    return {}


def settings_of_plan(plan: Mapping[str, Any]) -> Flat:
    """`plan` is as run.json has it."""
    words = plan.get("arguments", [])
    for_players = list(dropwhile(lambda it: it != "--env-args", words))
    flags = (it.partition("=") for it in words[: len(words) - len(for_players)])
    own = {
        name[2:].replace("-", "_"): _plain(value) if value else True
        for name, _, value in flags
        if name.startswith("--") and name not in _IGNORED_FLAGS
    }
    own |= {
        "num_envs": plan.get("num_envs"),
        "release": plan.get("release"),
        "build": plan.get("build_id", {}).get("sha256", "")[:8] or None,
        "env_args": " ".join(for_players[1:]) or None,
        "command": " ".join(plan.get("command") or []) or None,
    }
    return settings_in(plan.get("config") or "") | {(name,): it for name, it in own.items()}


def differing(each: Sequence[Flat]) -> list[dict[str, Any]]:
    """For each, only the settings that are not the same in all, under their shortest clear name."""
    paths = dict.fromkeys(path for it in each for path in it)
    columns = {path: [it.get(path) for it in each] for path in paths}
    by_last_name: dict[str, dict[tuple[str, ...], list[Any]]] = defaultdict(dict)
    for path, values in columns.items():
        if any(it != values[0] for it in values):
            by_last_name[path[-1]][path] = values
    named = {}
    for name, found in by_last_name.items():
        first = next(iter(found.values()))
        is_one = all(it == first for it in found.values())
        for path, values in found.items():
            is_short = is_one and path[0] != "environment_parameters"
            named[name if is_short else ".".join(path).removeprefix("behaviors.")] = values
    return [{name: values[index] for name, values in named.items()} for index in range(len(each))]


def changes_between(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    """From one launch's plan to the next one's, in words."""
    if not before.get("config"):  # An older Fleet did not keep it.
        after = {**after, "config": ""}
    sides = [settings_of_plan(it) | _where_and_how(it, before) for it in (before, after)]
    old, new = differing(sides)
    changes = [f"{name}: {shown(old[name])} -> {shown(new[name])}" for name in old]
    more = [f"{len(changes) - _MOST_CHANGES} more"] if len(changes) > _MOST_CHANGES else []
    return [*changes[:_MOST_CHANGES], *more]


def shown(value: Any) -> str:
    if value is None:
        return "(not set)"
    return str(value).lower() if isinstance(value, bool) else str(value)[:80]


def _where_and_how(plan: Mapping[str, Any], oldest: Mapping[str, Any]) -> Flat:
    settings = plan.get("settings", {})
    names = (it for it in oldest.get("settings", {}) if it not in _SAID_BY_THE_PLAN)
    own = {name: _plain(settings.get(name)) for name in names}
    own["hosts"] = ", ".join(it["name"] for it in settings.get("hosts", [])) or None
    own |= {name: plan.get(name) for name in ("runtime", "graphics")}
    return {(name,): value for name, value in own.items()}


def _flattened(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if path in _IGNORED:
        return
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _flattened(inner, (*path, str(key)))
    elif path:
        yield path, _plain(value)


def _plain(value: Any) -> Any:
    """As JSON can hold it. YAML takes 3e-4 for text, and 5.0e+5 for other than 500000."""
    if isinstance(value, (list, tuple)):
        return [_plain(it) for it in value]
    if isinstance(value, dict):
        return {str(key): _plain(it) for key, it in value.items()}
    if value is None or isinstance(value, int):
        return value
    with suppress(ValueError, TypeError):
        if math.isfinite(number := float(value)):
            return int(number) if number.is_integer() else number
    return str(value)
