"""The settings that each release's config takes, as scripts/dump_settings.py found them."""

from dataclasses import dataclass
from typing import Any

from fleet.releases.locks import trainers
from fleet.releases.tables import table_of

_HOLDERS = {"RunOptions": "the top of the file", "TrainerSettings": "a behaviour's name"}


@dataclass(frozen=True)
class Schema:
    mlagents: str
    # Each has `keys` with their kinds, `required`, and `strict`: whether others are refused.
    sections: dict[str, dict[str, Any]]
    # The section for each trainer_type, reward signal and sampler_type.
    trainers: dict[str, str]
    signals: dict[str, str]
    samplers: dict[str, str]

    def homes_of(self, key: str) -> list[str]:
        """The sections in which a setting of this name belongs, the likeliest first."""
        holders = dict.fromkeys(self.trainers.values(), "hyperparameters") | _HOLDERS
        for section in self.sections.values():
            for name, kind in section["keys"].items():
                holders.setdefault(str(kind).rstrip("?"), name)
        holders |= {section: f"reward_signals: {name}" for name, section in self.signals.items()}
        holders |= dict.fromkeys(self.samplers.values(), "sampler_parameters") | {
            "Lesson": "a lesson"
        }
        homes = (
            home
            for name, home in holders.items()
            if key in self.sections.get(name, {}).get("keys", ())
        )
        return list(dict.fromkeys(homes))


def all_schemas() -> list[Schema]:
    return list(filter(None, map(schema_of, trainers())))


def schema_of(mlagents: str) -> Schema | None:
    """None for 0.16, which has no classes for its settings."""
    table = table_of("settings", mlagents)
    return Schema(mlagents, **table) if table else None
