"""Prints the config settings of the installed mlagents as JSON, for fleet/releases/settings/."""

from __future__ import annotations

import enum
import importlib
import inspect
import json
from typing import Any

from mlagents.trainers import learn, settings

attr, cattr = importlib.import_module("attr"), importlib.import_module("cattr")
# Those that mlagents reads with code of its own.
OWN_READERS = {
    "behaviors": "behaviors",
    "reward_signals": "signals",
    "environment_parameters": "parameters?",
}
sections: dict[str, Any] = {}


def kind_of(declared: Any) -> Any:
    members: Any = getattr(declared, "__args__", None) or ()
    if type(None) in members:
        inner = kind_of(members[0])
        return f"{inner}?" if isinstance(inner, str) else "any"
    if declared in (int, float, bool, str):
        return declared.__name__
    if getattr(declared, "__name__", "") == "ParameterRandomizationSettings":
        return "sampler"
    if isinstance(declared, type) and issubclass(declared, enum.Enum):
        return [member.value for member in declared]
    return describe(declared) if isinstance(declared, type) and attr.has(declared) else "any"


def refuses_unknown_keys(section: type) -> bool:
    try:
        cattr.structure({"unknown": 1}, section)
    except Exception as error:
        return "unknown was specified" in str(error)
    return False


def describe(section: type, *, strict: bool = False) -> str:
    if section.__name__ not in sections:
        fields = attr.fields(section)
        sections[section.__name__] = {
            "strict": strict or refuses_unknown_keys(section),
            "required": [it.name for it in fields if it.default is attr.NOTHING],
            "keys": {it.name: OWN_READERS.get(it.name) or kind_of(it.type) for it in fields},
        }
    return section.__name__


def by_name(choices: Any) -> dict[str, str]:
    return {it.value: describe(it.to_settings(), strict=True) for it in choices}


if hasattr(settings, "TrainerType"):
    trainers = by_name(settings.TrainerType)
else:
    plugins = learn.register_trainer_plugins()[1]
    trainers = {name: describe(section, strict=True) for name, section in plugins.items()}
describe(settings.TrainerSettings, strict=True)
describe(settings.RunOptions, strict=True)
samplers = {}
if hasattr(settings, "Lesson"):  # From 0.18.
    describe(settings.Lesson, strict=True)
    parameter = describe(settings.EnvironmentParameterSettings, strict=True)
    sections[parameter]["keys"]["curriculum"] = "lessons"
    samplers = by_name(settings.ParameterRandomizationType)
sections["TrainerSettings"]["keys"]["trainer_type"] = list(trainers)
if '"framework"' in inspect.getsource(settings):  # No longer a field, but passed over.
    sections["TrainerSettings"]["keys"].setdefault("framework", "any")
signals = by_name(settings.RewardSignalType)
choices = {"trainers": trainers, "signals": signals, "samplers": samplers}
rows = ",\n".join(f"{json.dumps(name)}: {json.dumps(it)}" for name, it in sections.items())
print(json.dumps(choices)[:-1] + ',\n"sections": {\n' + rows + "\n}}")
