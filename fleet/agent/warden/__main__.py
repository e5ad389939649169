"""Looks after one player at a time, until the run is over."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from fleet.agent.warden.witness import fork_under_witness


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--number", type=int, required=True, help="its first environment, or a spare's"
    )
    parser.add_argument("--link", type=Path, required=True, help="the folder of the run's sockets")
    parser.add_argument("--scratch", type=Path, required=True, help="a writable folder")
    parser.add_argument("--executable", type=Path, required=True, help="the player")
    parser.add_argument("--symbols", type=Path, help="the folder of the build's *.debug files")
    parser.add_argument("--any-port", action="store_true", help="the loopback is shared")
    parser.add_argument("--tight-memory", action="store_true", help="memory is limited")
    parser.add_argument("--threads", type=int, help="the player's share of the CPUs")
    parser.add_argument("--unity", action="store_true", help="the player takes Unity's arguments")
    given = parser.parse_args()

    after_out_of_memory = fork_under_witness()
    # Imported after the fork and without ssl, to save memory: a host may hold hundreds of wardens.
    sys.modules["ssl"] = None  # type: ignore[assignment]
    from fleet.agent.warden.serving import serve

    return serve(given, after_out_of_memory)


if __name__ == "__main__":
    sys.exit(main())
