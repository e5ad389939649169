"""Finds where each key of `--set` belongs in a trainer config, and puts its value there."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from fleet.checks.config_file import ConfigFile, Keys
from fleet.common.errors import InputError
from fleet.releases.schemas import Schema, schema_of
from fleet.request.assignments import value_of

_DEFAULTS = "default_settings"
_NETWORK = "NetworkSettings"
_OF_THE_RUN = ("env_settings", "engine_settings", "torch_settings", "checkpoint_settings")
# Fleet needs these before it has read the config.
_ONLY_AS_FLAGS = ("env_path", "run_id", "results_dir", "resume", "force", "load_model")
_EXTRINSIC = ("reward_signals", "extrinsic")
# A bare key never adds one of these, since that would switch on a kind of training.
_OPTIONAL = {
    ("network_settings", "memory"): "MemorySettings",
    ("self_play",): "SelfPlaySettings",
    ("behavioral_cloning",): "BehavioralCloningSettings",
}


def with_changes(
    config: ConfigFile, changes: Mapping[str, str], mlagents: str, behaviors: Collection[str]
) -> ConfigFile:
    """`behaviors` are the build's. A key that fits nowhere is left for the checks to refuse."""
    schema = schema_of(mlagents)
    # Other keys depend on the kind of trainer, so that is set first.
    for key in sorted(changes, key=lambda it: not it.endswith(("trainer_type", "trainer"))):
        values, value = config.values, value_of(key, changes[key])
        if schema:
            places = list(_Finder(values, schema, behaviors).places(key))
        else:
            places = list(_old_places(values, key))
        for place in places:
            values = _with_value(_with_trainer_type(values, place), place, value)
        config = replace(config, values=values, changed=config.changed | dict.fromkeys(places, key))
    return config


def refuse_beaten(config: ConfigFile, flags: Collection[str]) -> None:
    """A flag beats the config, so a change of the same setting would do nothing."""
    for place, key in config.changed.items():
        if place[0] in _OF_THE_RUN and place[-1] in _ONLY_AS_FLAGS:
            raise InputError(f"--set cannot change {key}.", "Use its own flag.")
        if place[0] in _OF_THE_RUN and place[-1] in flags:
            raise InputError(
                f"--set {key} would do nothing, since a flag or fleet.yaml gives it too.",
                "Keep one of the two.",
            )


class _Finder:
    def __init__(self, values: dict[Any, Any], schema: Schema, built: Collection[str]) -> None:
        self._values, self._schema = values, schema
        listed = _at(values, ("behaviors",))
        self._named = list(listed) if isinstance(listed, dict) else []
        self._built = [it for it in built if it not in self._named]

    def places(self, key: str) -> Iterator[Keys]:
        parts = tuple(key.split("."))
        if name := _behavior_in(key, [*self._named, *self._built]):
            yield from self._in_behaviors([("behaviors", name)], key[len(str(name)) + 1 :])
        elif parts[0] == "environment_parameters" and parts[1:]:
            name = ".".join(parts[1:])  # A parameter's own name may hold dots.
            yield (parts[0], name) if _at(self._values, (parts[0], name)) is not None else parts
        elif parts[0] in self._keys("RunOptions"):
            yield parts
        elif section := self._run_section(key):
            yield (section, key)
        elif parts[1:] and parts[0] not in self._keys("TrainerSettings") | self._keys(_NETWORK):
            known = ", ".join(map(str, [*self._named, *self._built])) or "none"
            raise InputError(
                f"--set {key}: {parts[0]} is neither a behaviour nor a section of the config.",
                f"The behaviours are: {known}.",
            )
        else:
            defaults = [(_DEFAULTS,)] if _DEFAULTS in self._values or not self._named else []
            yield from self._in_behaviors(
                [*defaults, *(("behaviors", it) for it in self._named)], key
            )

    def _run_section(self, key: str) -> str | None:
        kinds = self._keys("RunOptions")
        found = (it for it in _OF_THE_RUN if it in kinds and key in self._keys(kinds[it]))
        is_parameter = _at(self._values, ("environment_parameters", key)) is not None
        return next(found, "environment_parameters" if is_parameter else None)

    def _in_behaviors(self, owners: list[Keys], key: str) -> list[Keys]:
        """Among several, those to which the key does not apply are left as they are."""
        parts = tuple(key.split("."))
        homes = {owner: self._home(owner, parts[0]) for owner in owners}
        if found := [(*owner, *it, *parts) for owner, it in homes.items() if it is not None]:
            return found
        for home, section in _OPTIONAL.items():
            if key in self._keys(section):
                raise InputError(
                    f"--set {key}: it belongs under {home[-1]}, which the config does not have.",
                    f"To add that section, give the path: --set {'.'.join(home)}.{key}=VALUE.",
                )
        is_of_a_trainer = any(key in self._keys(it) for it in self._schema.trainers.values())
        return [(*owners[-1], *(["hyperparameters"] if is_of_a_trainer else []), *parts)]

    def _home(self, owner: Keys, key: str) -> Keys | None:
        def given(*keys: str) -> Any:
            own = _at(self._values, (*owner, *keys))
            return _at(self._values, (_DEFAULTS, *keys)) if own is None else own

        trainer = self._schema.trainers.get(str(given("trainer_type") or "ppo"))
        homes: dict[Keys, str] = {
            (): "TrainerSettings",
            ("network_settings",): _NETWORK,
            ("hyperparameters",): trainer or "PPOSettings",
        }
        if given("reward_signals") is None or given(*_EXTRINSIC) is not None:
            homes[_EXTRINSIC] = "RewardSignalSettings"
        homes |= {home: it for home, it in _OPTIONAL.items() if given(*home) is not None}
        is_of_plugin = not trainer and given("hyperparameters", key) is not None
        found = (home for home, section in homes.items() if key in self._keys(section))
        return next(found, ("hyperparameters",) if is_of_plugin else None)

    def _keys(self, section: str) -> dict[str, Any]:
        return dict(self._schema.sections.get(section, {}).get("keys", {}))


def _old_places(values: dict[Any, Any], key: str) -> Iterator[Keys]:
    """In mlagents 0.16 each behaviour is a flat section, which replaces parts of `default`."""
    sections = [name for name, it in values.items() if isinstance(it, dict)]
    name = _behavior_in(key, sections)
    parts = tuple(key[len(str(name)) + 1 if name else 0 :].split("."))
    parts = (*_EXTRINSIC, *parts) if parts in (("gamma",), ("strength",)) else parts
    for section in [name] if name else sections:
        if name or not parts[1:] or section == "default" or parts[0] in values[section]:
            yield (section, *parts)


def _behavior_in(key: str, names: Collection[Any]) -> Any:
    starts = (name for name in names if key.startswith(f"{name}."))
    return max(starts, key=lambda it: len(str(it)), default=None)


def _at(values: Any, keys: Keys) -> Any:
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values


def _with_trainer_type(values: dict[Any, Any], place: Keys) -> dict[Any, Any]:
    """ML-Agents takes hyperparameters only beside a trainer_type. Its default is PPO."""
    if "hyperparameters" not in place:
        return values
    own = (*place[: place.index("hyperparameters")], "trainer_type")
    is_given = _at(values, own) or _at(values, (_DEFAULTS, "trainer_type"))
    return values if is_given else _with_value(values, own, "ppo")


def _with_value(section: Any, place: Keys, value: Any) -> dict[Any, Any]:
    """Copies each section on the way, since a YAML alias may share it with another behaviour."""
    copy = dict(section) if isinstance(section, dict) else {}
    copy[place[0]] = _with_value(copy.get(place[0]), place[1:], value) if place[1:] else value
    return copy
