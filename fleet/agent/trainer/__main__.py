"""Usage: python -m fleet.agent.trainer SUPERVISOR_SOCKET LINK_DIR, in the trainer's folder."""

from __future__ import annotations

import signal
import sys
import threading
import warnings
from pathlib import Path

from fleet.agent.job import EXIT_CODES, Job


def main(supervisor: str, link: str) -> int:
    interrupted = threading.Event()
    signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    job = Job.load(Path("inputs"))

    # The lock keeps the module there, so the user has nothing to do about it.
    warnings.filterwarnings("ignore", "pkg_resources is deprecated")
    # Importing takes seconds, and a stop may come meanwhile.
    from fleet.agent.trainer import hooks

    stop = hooks.install(job, supervisor, Path(link), interrupted)
    if interrupted.is_set():
        return EXIT_CODES["stopped"]
    sys.argv = ["mlagents-learn", *job.arguments]
    hooks.learn.main()
    return EXIT_CODES["stopped" if stop.cut_short else "finished"]


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
