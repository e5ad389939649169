"""Looks for NVIDIA cards on this machine."""

import subprocess
from contextlib import suppress

from fleet.releases.gpus import QUERY, Card, read_cards


def find_cards() -> list[Card]:
    # An old driver refuses the whole query for its last field.
    for query in (QUERY, QUERY.rpartition(",")[0]):
        command = ["nvidia-smi", f"--query-gpu={query}", "--format=csv,noheader"]
        with suppress(OSError, subprocess.SubprocessError):
            listing = subprocess.run(command, capture_output=True, timeout=30, check=True)
            return read_cards(listing.stdout.decode(errors="replace"))
    return []
