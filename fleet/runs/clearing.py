"""Clears up after a run that is over, however it ended."""

from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from fleet.agent.notifier import post_once
from fleet.agent.publishing import finish_publishing
from fleet.agent.run_folder import RunFolder, read_json, write_json
from fleet.agent.scratch import remove_tree
from fleet.diagnosis.diagnose import diagnose
from fleet.diagnosis.sources import sources_of_run
from fleet.errors import InputError
from fleet.report.page import write_report
from fleet.runs.ownership import give_to_user
from fleet.runs.records import Record
from fleet.runs.status import Status
from fleet.runtimes.interface import Runtime


def clear(record: Record, runtime: Runtime, state: str, cause: str) -> None:
    """The state and the cause count only if the supervisor recorded no end of its own."""
    runtime.remove(record)
    folder = RunFolder(Path(record.folder))
    status = Status.read(folder.path)
    if status.record.get("launch") == record.launch:
        with suppress(OSError):
            finish_publishing(folder)
            if status.active:
                folder.write_ends(state, cause)
        conclude(folder)
        post_once(record.secrets, folder)  # If the notifier has not.
    give_to_user(folder.path, run=folder.path)
    remove_tree(record.workspace)
    replace(record, cleared=True).save()


def conclude(folder: RunFolder) -> None:
    """Adds the diagnosis and the report to a run that has ended."""
    with suppress(OSError):
        _add_diagnosis(folder)
    with suppress(OSError, InputError):  # `fleet report` would say what is wrong.
        write_report(Status.read(folder.path))


def _add_diagnosis(folder: RunFolder) -> None:
    record = read_json(folder.record)
    if record["state"] == "failed":
        found = asdict(diagnose(sources_of_run(folder.path, record)))
        for line in [*found["evidence"], *found["harmless"]]:  # The folder may be collected.
            line["file"] = Path(line["file"]).relative_to(folder.path).as_posix()
        write_json(folder.record, record | {"diagnosis": found})
