"""Runs one job to its end. SIGINT or SIGTERM stops it early, with the model saved.

It exits 0 once the run is over, however it went. Any other status asks to be started again.
"""

from __future__ import annotations

import argparse
import asyncio
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from fleet.agent.job import START_AGAIN, Job
from fleet.agent.processes import STOP_SIGNALS, allow_many_files
from fleet.agent.run_folder import RunFolder
from fleet.agent.supervisor.admission import Admission, Refusal
from fleet.agent.supervisor.journal import Journal
from fleet.agent.supervisor.snapshot import write_snapshot_meanwhile
from fleet.agent.supervisor.supervision import Supervisor


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=Path, required=True, help="the folder with job.json")
    parser.add_argument("--run", type=Path, required=True, help="the run folder")
    parser.add_argument("--link", type=Path, required=True, help="the folder for the sockets")
    given = parser.parse_args()
    signals: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: signals.append(received))
    allow_many_files()
    job = Job.load(given.inputs)
    with suppress(OSError):  # A cluster's volume starts empty.
        given.run.mkdir(exist_ok=True)
    try:
        journal = Journal(Admission(RunFolder(given.run), job), job)
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        return 0
    write_snapshot_meanwhile(job, journal.folder)
    with tempfile.TemporaryDirectory() as work:
        supervisor = Supervisor(job, journal, signals, given.link, Path(work))
        is_over = asyncio.run(supervisor.supervise(given.inputs))
    return 0 if is_over else START_AGAIN


if __name__ == "__main__":
    sys.exit(main())
