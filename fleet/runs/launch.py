"""Starts a planned run."""

import os
import secrets
import time
from contextlib import suppress

from fleet.agent.run_folder import RunFolder
from fleet.agent.scratch import remove_tree
from fleet.errors import HostError, InputError
from fleet.filesets import write_folder
from fleet.locations import state_dir
from fleet.reporting import Reporter
from fleet.runs.clearing import clear
from fleet.runs.copy_mark import refuse_incomplete
from fleet.runs.custody import note_machine
from fleet.runs.notices import notice_files
from fleet.runs.ownership import give_to_user, make_folder
from fleet.runs.plan import Plan
from fleet.runs.records import Record, record_of
from fleet.runs.request import Request
from fleet.runs.run import Run
from fleet.runs.status import Status
from fleet.runtimes.interface import Prepared, Runtime
from fleet.turns import taking_turns

_SUPERVISOR_SECONDS = 120


def check_run_folder(request: Request, reporter: Reporter) -> None:
    """Refuses what mlagents-learn would refuse, and whatever would harm another run."""
    check_not_running(request, reporter)
    check_contents(request)


def check_not_running(request: Request, reporter: Reporter) -> None:
    record = record_of(request.folder)
    if record and record.elsewhere and not record.cleared:
        raise InputError(
            f"The run {record.run_id} is on {record.elsewhere}, and has not been collected.",
            "Collect it first, with `fleet stop` or `fleet collect`; or choose another --run-id.",
        )
    if Run(request.folder, reporter).status().active:
        raise already_running(request)


def launch(plan: Plan, runtime: Runtime, prepared: Prepared, reporter: Reporter) -> Record:
    request = plan.request
    run_id, folder = request.choices.run_id, request.folder
    # Building may have taken minutes, so the folder is checked again.
    check_run_folder(request, reporter)
    with taking_turns(str(folder), reporter):
        earlier = record_of(folder)
        # One of another machine's is never cleared from here. It was found silent just now.
        if earlier and not earlier.cleared and not Run(folder, reporter).is_of_another_machine:
            raise already_running(request)
        check_contents(request)
        record = Record(run_id, str(folder), secrets.token_hex(4), plan.host.runtime, prepared.uses)
        _save_as_starting(record, runtime)
        try:
            write_folder(plan.input_files(record.launch, prepared.images), record.inputs)
            _write_keys(plan, record)
            if plan.settings.notify:
                write_folder(notice_files(plan.settings.notify, record.launch), record.secrets)
            give_to_user(record.workspace)
            make_folder(folder)
            give_to_user(folder)
            with reporter.step(f"Starting the trainer and {len(plan.share.envs)} environments"):
                runtime.start(plan, prepared, record)
                record.starting_mark.unlink()
                _await_supervisor(runtime, record, RunFolder(folder))
        except BaseException:
            record.starting_mark.unlink(missing_ok=True)
            remove_tree(record.secrets)  # The user is still watching.
            clear(record, runtime, "failed", "Its environments could not be started.")
            # The earlier record knows where else the run has a copy.
            earlier.save() if earlier and earlier.elsewhere else record.delete()
            with suppress(OSError):
                folder.rmdir()  # Only if nothing was written.
            raise
    return record


def launch_environments(
    plan: Plan, runtime: Runtime, prepared: Prepared, reporter: Reporter
) -> Record:
    """Starts this host's share of a run whose trainer is on another."""
    name = secrets.token_hex(4)
    # The folder only names the record. Evidence goes to the trainer's host.
    folder = str(state_dir() / "environments" / name)
    run_id, uses = plan.request.choices.run_id, prepared.uses
    record = Record(run_id, folder, name, plan.host.runtime, uses, has_trainer=False)
    with taking_turns(folder, reporter):
        record.save()
        try:
            note_machine(record, runtime)
            _write_keys(plan, record)
            with reporter.step(f"Starting {len(plan.share.envs)} environments"):
                runtime.start(plan, prepared, record)
        except BaseException:
            runtime.remove(record)
            record.delete()
            raise
    return record


def _save_as_starting(record: Record, runtime: Runtime) -> None:
    record.save()
    note_machine(record, runtime)
    record.starting_mark.touch()


def _write_keys(plan: Plan, record: Record) -> None:
    if plan.share.link:
        write_folder(plan.share.link.key_files, record.keys)
        record.keys.chmod(0o700)


def _await_supervisor(runtime: Runtime, record: Record, folder: RunFolder) -> None:
    deadline = time.monotonic() + _SUPERVISOR_SECONDS
    while True:
        alive = runtime.is_alive(record)
        if folder.latest().read_record().get("launch") == record.launch:
            return
        if not alive or time.monotonic() > deadline:
            raise HostError(
                f"The run's supervisor did not start. {runtime.last_words(record)}",
                "Check that the runtime may write to the results folder, and try again.",
            )
        time.sleep(0.05)


def check_contents(request: Request) -> None:
    choices, folder, layout = request.choices, request.folder, request.layout
    Status.read(folder)
    refuse_incomplete(folder)
    nearest = next(path for path in [folder, *folder.parents] if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(
            f"Cannot write the run's folder: {nearest} is not a folder that you may write to.",
            "Choose another --results-dir or --run-id.",
        )
    if outer := next((path for path in folder.parents if RunFolder(path).record.is_file()), None):
        raise InputError(f"{folder} lies inside the run {outer}.", "Choose another --run-id.")
    if not choices.resume:
        if folder.exists() and not choices.force and not RunFolder(folder).is_unused():
            raise InputError(
                f"The run {choices.run_id} exists, in {folder}.",
                "Choose another --run-id, continue it with --resume, or start over with --force.",
            )
    elif not folder.exists():
        raise InputError(
            f"Cannot resume {choices.run_id}: {folder} does not exist.",
            "Check --run-id and --results-dir, or leave out --resume.",
        )
    elif not layout.checkpoints(layout.behaviors_folder(folder)):
        trainer = "your own trainer" if layout.is_own else f"mlagents {request.release.trainer}"
        raise InputError(
            f"Cannot resume {choices.run_id}: it has no checkpoint of {trainer}.",
            "Start it over with --force in place of --resume.",
        )


def already_running(request: Request) -> InputError:
    return InputError(
        f"The run {request.choices.run_id} is still running.",
        "Watch it with `fleet attach`, end it with `fleet stop`, or choose another --run-id.",
    )
