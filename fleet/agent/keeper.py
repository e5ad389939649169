"""Stands in for the container engine under the process runtime.

Starts the supervisor and the wardens, restarts any that fails, and leaves nothing behind.
"""

from __future__ import annotations

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fleet.agent import processes
from fleet.agent.job import MOST_CONTAINER_RESTARTS
from fleet.agent.scratch import remove_tree


class Child:
    def __init__(self, module: str, *arguments: object) -> None:
        self._command = [sys.executable, "-m", f"fleet.agent.{module}", *map(str, arguments)]
        # The supervisor takes SIGINT as final, so the model is saved if the keeper is killed.
        self._last_word = signal.SIGINT if module == "supervisor" else signal.SIGTERM
        self._starts = 0
        self.start()

    @property
    def has_failed(self) -> bool:
        return bool(self.process.poll()) and self._starts <= MOST_CONTAINER_RESTARTS

    def start(self) -> None:
        self._starts += 1
        self.process: subprocess.Popen[bytes] = subprocess.Popen(
            self._command, preexec_fn=lambda: processes.signal_when_parent_dies(self._last_word)
        )


def keep(given: argparse.Namespace, link: Path) -> None:
    # The first lasts as long as this machine's part of the run.
    children = []
    if given.run:
        places = ("--run", given.run, "--link", link)
        children.append(Child("supervisor", "--inputs", given.inputs, *places))
        if given.secrets:
            children.append(Child("notifier", "--secrets", given.secrets, *places))
    if given.gateway:
        children.append(Child("gateway", "--link", link, *given.gateway))
    stops: list[int] = []
    for number in processes.STOP_SIGNALS:
        signal.signal(number, lambda received, _: stops.append(received))
    build = [
        "--executable",
        given.executable,
        *(["--symbols", given.symbols] * bool(given.symbols)),
        *(["--threads", given.threads] * bool(given.threads)),
        *(["--unity"] * given.unity),
    ]
    for warden in given.wardens:
        places = ("--link", link, "--scratch", given.scratch / str(warden))
        children.append(Child("warden", "--number", warden, *places, *build, "--any-port"))
    lead, stopping = children[0], False
    while lead.process.poll() is None or (lead.has_failed and not stops):
        for child in (child for child in children if child.has_failed and not stops):
            # What it had started has become this process's children.
            processes.kill_descendants([other.process.pid for other in children])
            child.start()
        if stops and not stopping:
            stopping = True
            lead.process.send_signal(signal.SIGINT)
        time.sleep(0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--executable", "--scratch"):
        parser.add_argument(name, type=Path, required=True)
    for name in ("--inputs", "--run", "--secrets"):
        parser.add_argument(name, type=Path, help="for the supervisor, if it runs here")
    parser.add_argument("--symbols", type=Path)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--unity", action="store_true")
    parser.add_argument("--wardens", type=int, nargs="*", required=True)
    parser.add_argument("--gateway", nargs=argparse.REMAINDER, help="its arguments, if needed")
    given = parser.parse_args()
    processes.adopt_orphans()
    # A socket's path holds about 100 bytes, so this cannot lie under a long TMPDIR.
    short = tempfile.gettempdir() if len(os.fsencode(tempfile.gettempdir())) < 50 else "/tmp"
    link = Path(tempfile.mkdtemp(prefix="fleet-", dir=short))
    os.environ["TMPDIR"] = str(link)
    Path("link").symlink_to(link)  # For whoever clears up if this process is killed.
    try:
        keep(given, link)
    finally:
        processes.kill_descendants()
        for folder in (link, given.scratch):
            remove_tree(folder)


if __name__ == "__main__":
    main()
