"""Keeps one more node in the trainer's Ray cluster, for as long as the trainer comes back."""

from __future__ import annotations

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

from fleet.agent.job import RAY_PORT, START_AGAIN

_RETURN_SECONDS = 300


def configure_ray() -> None:
    """Ray would size its store by the memory, and put one that /dev/shm cannot hold in /tmp."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    with suppress(OSError):
        room = int(shutil.disk_usage("/dev/shm").free * 0.8)
        os.environ.setdefault("RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES", str(room))


def _head_answers(head: str, patience: float) -> bool:
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((head, RAY_PORT), 5):
            return True
        time.sleep(1)
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--head", required=True)
    parser.add_argument("--patience", type=float, required=True, help="for its first start")
    given = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(START_AGAIN))
    configure_ray()
    patience = given.patience
    while _head_answers(given.head, patience):
        subprocess.run(["ray", "start", "--block", f"--address={given.head}:{RAY_PORT}"])
        patience = min(patience, _RETURN_SECONDS)
        time.sleep(1)


if __name__ == "__main__":
    main()
