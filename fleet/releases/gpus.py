"""Decides which torch build suits which GPU, from torch_builds.csv."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fleet.common.versions import version_key
from fleet.releases.locks import Lock, variants

QUERY = "index,name,driver_version,compute_cap"


@dataclass(frozen=True)
class Card:
    index: int
    name: str
    driver: str
    # None when the driver is too old to tell.
    capability: float | None


def read_cards(listing: str) -> list[Card]:
    """From `nvidia-smi --query-gpu=QUERY --format=csv,noheader`, with or without the last field."""
    row = r"^(\d{1,3}), (.+?), (\d{1,4}(?:\.\d+)+)(?:, (?:(\d{1,2}\.\d)|\[[^\]]*\]))?\s*$"
    return [
        Card(int(index), name, driver, float(capability) if capability else None)
        for index, name, driver, capability in re.findall(row, listing, re.MULTILINE | re.ASCII)
    ]


def build_on_pypi(torch: str) -> dict[str, str]:
    """The CUDA of that version's wheel, and the cards and drivers that it works with."""
    first, *rows = _builds()
    return [first, *(it for it in rows if version_key(it["from_torch"]) <= version_key(torch))][-1]


def is_newer_than_known(torch: str) -> bool:
    """The table's last row is of the newest version that was looked at."""
    return version_key(torch)[:2] > version_key(_builds()[-1]["from_torch"])[:2]


def _builds() -> list[dict[str, str]]:
    with Path(__file__).with_name("torch_builds.csv").open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


def objection(torch: str, cards: Sequence[Card]) -> str | None:
    """Why that version's wheel cannot use the cards, if it cannot."""
    return next(filter(None, (_objection(torch, card) for card in cards)), None)


def objections(mlagents: str, cards: Sequence[Card]) -> dict[str, str | None]:
    """For each CUDA variant of the release, best first."""
    return {
        variant: objection(Lock(mlagents, variant).parts("trainer").versions["torch"], cards)
        for variant in variants(mlagents)
        if variant != "cpu"
    }


def _objection(version: str, card: Card) -> str | None:
    build = build_on_pypi(version)
    torch = f"torch {version} with CUDA {build['cuda']}"
    if int(card.driver.split(".")[0]) < int(build["lowest_driver"]):
        return f"{torch} needs driver {build['lowest_driver']} or later, and this is {card.driver}"
    lowest, highest = float(build["lowest_capability"]), float(build["highest_capability"])
    if card.capability is not None and not lowest <= card.capability <= highest:
        return f"{torch} has no code for the {card.name} (compute capability {card.capability})"
    return None
