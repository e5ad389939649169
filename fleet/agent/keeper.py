"""Stands in for the container engine under the process runtime.

Starts the supervisor and the wardens, restarts any that fails, and leaves nothing behind.
"""

from __future__ import annotations

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fleet.agent import commands, processes
from fleet.agent.job import MOST_CONTAINER_RESTARTS
from fleet.agent.scratch import remove_tree


class Child:
    def __init__(self, command: list[str], signal_if_orphaned: int = signal.SIGTERM) -> None:
        self._command = [sys.executable, *command[1:]]
        self._signal = signal_if_orphaned
        self._starts = 0
        self.start()

    @property
    def has_failed(self) -> bool:
        return bool(self.process.poll()) and self._starts <= MOST_CONTAINER_RESTARTS

    def start(self) -> None:
        self._starts += 1
        self.process: subprocess.Popen[bytes] = subprocess.Popen(
            self._command, preexec_fn=lambda: processes.signal_when_parent_dies(self._signal)
        )


def keep(given: argparse.Namespace, link: Path) -> None:
    # The first child lasts as long as this machine's part of the run.
    children, roles = [], json.loads(given.roles)
    if given.run:
        command = commands.supervisor(inputs=given.inputs, run=given.run, link=link)
        # The supervisor takes SIGINT as final, so the model is saved if the keeper is killed.
        children.append(Child(command, signal.SIGINT))
        if given.secrets:
            children.append(
                Child(commands.notifier(run=given.run, link=link, secrets=given.secrets))
            )
    if roles["gateway"]:
        children.append(Child(commands.gateway(roles["gateway"], link=link, keys=given.keys)))
    stops: list[int] = []
    for number in processes.STOP_SIGNALS:
        signal.signal(number, lambda received, _: stops.append(received))
    for number in roles["wardens"]:
        scratch = given.scratch / str(number)
        children.append(Child(commands.warden(number, roles["warden"], link=link, scratch=scratch)))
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
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--roles", required=True, help="JSON: the wardens and the gateway")
    for name in ("--inputs", "--run", "--secrets"):
        parser.add_argument(name, type=Path, help="for the supervisor, if it runs here")
    parser.add_argument("--keys", type=Path, help="for the gateway, if there is one")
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
