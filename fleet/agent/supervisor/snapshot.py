"""Records the software and the machine of a run, for `fleet diff` and `--from`."""

from __future__ import annotations

import threading
from contextlib import suppress

from fleet.agent.capture.interpreter import describe_python
from fleet.agent.capture.machine import describe_machine
from fleet.agent.job import Job
from fleet.agent.run_folder import RunFolder, write_json


def write_snapshot_meanwhile(job: Job, folder: RunFolder) -> None:
    def write() -> None:
        build = {"build": job.about.get("plan", {}).get("build_id")}
        with suppress(OSError):
            write_json(folder.snapshot, {**describe_machine(), **describe_python(), **build})

    threading.Thread(target=write, daemon=True).start()
