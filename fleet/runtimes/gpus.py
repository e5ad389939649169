"""Looks for NVIDIA cards on this machine."""

import glob
import os
import re
import subprocess
from contextlib import suppress

from fleet.releases.gpus import QUERY, Card, read_cards

_VISIBLE = "CUDA_VISIBLE_DEVICES"


def cuda_variables(gpus: list[int]) -> dict[str, str]:
    """What confines a process to these cards, numbered as in nvidia-smi."""
    if gpus and _chosen_by_uuid():
        return {}  # The scheduler's choice stands. Numbers might name other users' cards.
    return {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", _VISIBLE: ",".join(map(str, gpus))}


def _chosen_by_uuid() -> bool:
    return bool(re.search("[a-zA-Z]", os.environ.get(_VISIBLE, "")))


def find_cards() -> list[Card]:
    # An old driver refuses the whole query for its last field.
    for query in (QUERY, QUERY.rpartition(",")[0]):
        command = ["nvidia-smi", f"--query-gpu={query}", "--format=csv,noheader"]
        with suppress(OSError, subprocess.SubprocessError):
            listing = subprocess.run(command, capture_output=True, timeout=30, check=True)
            return _visible(read_cards(listing.stdout.decode(errors="replace")))
    return []


def _visible(cards: list[Card]) -> list[Card]:
    """A user, or a cluster's scheduler, may have set some aside."""
    chosen = os.environ.get(_VISIBLE)
    if chosen is None or _chosen_by_uuid():
        return cards
    return [card for card in cards if str(card.index) in chosen.replace(" ", "").split(",")]


def has_cdi_names() -> bool:
    """Whether NVIDIA's toolkit has described the cards, as Podman needs."""
    return any(glob.glob(f"{folder}/*nvidia*") for folder in ("/etc/cdi", "/var/run/cdi"))
