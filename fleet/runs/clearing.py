"""Clears up after a run that is over, however it ended."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fleet.agent.run_folder import RunFolder, now, write_json
from fleet.agent.scratch import remove_tree
from fleet.runs.ownership import give_to_user
from fleet.runs.records import Record
from fleet.runs.status import Status
from fleet.runtimes.interface import Runtime

RESUME = "Continue from the last checkpoint with --resume."


def clear(record: Record, runtime: Runtime, state: str, cause: str) -> None:
    """The state and the cause count only if the supervisor recorded no end of its own."""
    runtime.remove(record)
    status = Status.read(Path(record.folder))
    if status.active and status.record.get("launch") == record.launch:
        with suppress(OSError):
            _write_ends(status, state, cause)
    give_to_user(Path(record.folder))
    remove_tree(record.workspace)
    replace(record, cleared=True).save()


def _write_ends(status: Status, state: str, cause: str) -> None:
    folder, time = RunFolder(Path(status.folder)), now()
    ending = {"state": state, "ended": time, "cause": cause, "fix": RESUME}
    write_json(folder.record, status.record | ending)
    event = {"time": time, "kind": f"run_{state}", "env": None, "attempt": None, "cause": cause}
    with folder.events.open("a") as events:
        events.write(json.dumps(event) + "\n")
    unknown = dict.fromkeys(["started", "exit_code", "signal", "calls", "core_note"])
    lost = {
        "reason": "lost",
        "ended": time,
        "out_of_memory": False,
        "core": False,
        "files_left_out": 0,
    }
    for attempt in folder.own.glob("envs/*/*"):
        if attempt.is_dir() and not (attempt / "exit.json").exists():
            write_json(attempt / "exit.json", lost | unknown)
