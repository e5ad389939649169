"""Stands in for the container engine under the process runtime.

Starts the supervisor and the wardens, restarts a warden that fails, and leaves nothing behind.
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
from fleet.agent.job import MOST_WARDEN_RESTARTS
from fleet.agent.scratch import remove_tree


def start(module: str, *arguments: object) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-m", f"fleet.agent.{module}", *map(str, arguments)],
        # Both end in good order on this signal, so the model survives a killed keeper.
        preexec_fn=lambda: processes.signal_when_parent_dies(signal.SIGTERM),
    )


def keep(given: argparse.Namespace, link: Path) -> int:
    def start_warden(env: int) -> subprocess.Popen[bytes]:
        places = ("--link", link, "--scratch", given.scratch / str(env))
        return start(
            "warden", "--env", env, *places, "--executable", given.executable, "--any-port"
        )

    # The first lasts as long as this machine's part of the run.
    others = []
    if given.run:
        others.append(
            start("supervisor", "--inputs", given.inputs, "--run", given.run, "--link", link)
        )
    if given.gateway:
        others.append(start("gateway", "--link", link, *given.gateway))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: others[0].send_signal(signal.SIGINT))
    wardens = {env: start_warden(env) for env in given.envs}
    restarts = dict.fromkeys(wardens, 0)
    while others[0].poll() is None:
        for env, warden in wardens.items():
            if warden.poll() and restarts[env] < MOST_WARDEN_RESTARTS:
                # Its player and display have become this process's children.
                processes.kill_descendants([child.pid for child in [*others, *wardens.values()]])
                restarts[env] += 1
                wardens[env] = start_warden(env)
        time.sleep(0.1)
    return others[0].returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--executable", "--scratch"):
        parser.add_argument(name, type=Path, required=True)
    for name in ("--inputs", "--run"):
        parser.add_argument(name, type=Path, help="for the supervisor, if it runs here")
    parser.add_argument("--envs", type=int, nargs="*", required=True)
    parser.add_argument("--gateway", nargs=argparse.REMAINDER, help="its arguments, if needed")
    given = parser.parse_args()
    processes.adopt_orphans()
    # A socket's path holds about 100 bytes, so this cannot lie under a long TMPDIR.
    short = tempfile.gettempdir() if len(os.fsencode(tempfile.gettempdir())) < 50 else "/tmp"
    link = Path(tempfile.mkdtemp(prefix="fleet-", dir=short))
    os.environ["TMPDIR"] = str(link)
    Path("link").symlink_to(link)  # For whoever clears up if this process is killed.
    try:
        return keep(given, link)
    finally:
        processes.kill_descendants()
        for folder in (link, given.scratch):
            remove_tree(folder)


if __name__ == "__main__":
    sys.exit(main())
