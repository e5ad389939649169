"""Serves one environment of a run until the run is over."""

from __future__ import annotations

import argparse
import os
import resource
import signal
import threading
from contextlib import suppress
from pathlib import Path

from fleet.agent import processes
from fleet.agent.warden.attempt import Attempt, Place
from fleet.agent.warden.control import Control
from fleet.agent.warden.display import Display
from fleet.agent.warden.witness import fork_under_witness

LARGEST_CORE = 16 << 30


def serve(place: Place, greeting: dict[str, object], leaving: threading.Event) -> None:
    display = Display()
    try:
        while not leaving.is_set():
            control = Control.dial(place.link, greeting, leaving)
            if control is None:
                return
            with control, suppress(ConnectionError):
                for assignment in control.assignments():
                    Attempt(assignment, place, control, display).run()
            greeting["after_out_of_memory"] = False
    finally:
        processes.kill_descendants()


def allow_cores() -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_CORE)
    soft = LARGEST_CORE if hard == resource.RLIM_INFINITY else min(hard, LARGEST_CORE)
    resource.setrlimit(resource.RLIMIT_CORE, (soft, hard))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", type=int, required=True, help="the environment's number")
    parser.add_argument("--link", type=Path, required=True, help="the folder of the run's sockets")
    parser.add_argument("--scratch", type=Path, required=True, help="a writable folder")
    parser.add_argument("--executable", type=Path, required=True, help="the player")
    parser.add_argument("--any-port", action="store_true", help="the loopback is shared")
    given = parser.parse_args()

    after_out_of_memory = fork_under_witness()
    leaving = threading.Event()
    # A handler also keeps the player from inheriting a signal as ignored.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT):
        signal.signal(number, lambda *_: leaving.set())
    # The player is the user's program: it gets the release's Python, but not Fleet's code.
    os.environ.pop("PYTHONPATH", None)
    processes.adopt_orphans()
    allow_cores()
    place = Place(given.link, given.scratch, given.executable, given.any_port)
    serve(place, {"env": given.env, "after_out_of_memory": after_out_of_memory}, leaving)


if __name__ == "__main__":
    main()
