"""Prints the config settings of the installed mlagents as JSON, for fleet/releases/settings/.

Usage: docker run --rm -i TRAINER_IMAGE python - < scripts/dump_settings.py
"""

from __future__ import annotations

import enum
import importlib
import json
from typing import Any

from mlagents.trainers import learn, settings

attr, cattr = importlib.import_module("attr"), importlib.import_module("cattr")
# Those that mlagents reads with code of its own.
OWN_READERS = {
    "behaviors": "behaviors",
    "reward_signals": "signals",
    "environment_parameters": "parameters?",
    "curriculum": "lessons",
}
sections: dict[str, Any] = {}


def kind_of(declared: Any) -> Any:
    members: Any = getattr(declared, "__args__", None) or ()
    if type(None) in members:
        inner = kind_of(members[0])
        return f"{inner}?" if isinstance(inner, str) else "any"
    if declared in (int, float, bool, str):
        return declared.__name__
    if declared is settings.ParameterRandomizationSettings:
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
for top in (settings.RunOptions, settings.EnvironmentParameterSettings, settings.Lesson):
    describe(top, strict=True)
# `framework` is no longer a field, but is passed over with a warning.
sections["TrainerSettings"]["keys"].update(trainer_type=list(trainers), framework="any")
choices = {
    "trainers": trainers,
    "signals": by_name(settings.RewardSignalType),
    "samplers": by_name(settings.ParameterRandomizationType),
}
rows = ",\n".join(f"{json.dumps(name)}: {json.dumps(it)}" for name, it in sections.items())
print(json.dumps(choices)[:-1] + ',\n"sections": {\n' + rows + "\n}}")
