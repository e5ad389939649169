"""Starts a sweep: checks every combination, builds and sends once, and queues the runs."""

from dataclasses import replace

from fleet.api.arguments import arguments_of, flags_beside, with_results_dir
from fleet.api.group import Group
from fleet.api.members import Members
from fleet.api.progress import Callback, CallbackReporter
from fleet.api.search import Search
from fleet.api.sweep_steps import Sweep
from fleet.common.errors import InputError, as_fleet_errors
from fleet.common.progress import Reporter
from fleet.common.shell_words import joined
from fleet.releases import options
from fleet.request.arguments import Arguments
from fleet.request.combinations import MOST_RUNS, as_lists
from fleet.request.remembering import as_words, with_flags
from fleet.request.spec import RunSpec
from fleet.runs.names import checked_run_id
from fleet.runs.sweep_file import read_sweep, write_sweep
from fleet.settings import values
from fleet.settings.table import converted


@as_fleet_errors()
def sweep(spec: RunSpec, *, at_once: int | None = None, progress: Callback = None) -> Group:
    """`spec.set` gives each key a list of values. Returns once the runs are queued."""
    return Group(start_sweep(spec, at_once, CallbackReporter(progress)))


def start_sweep(spec: RunSpec, at_once: int | str | None, reporter: Reporter) -> Members:
    arguments, group, limit = _read(replace(spec, set=as_lists(spec.set)), at_once, reporter)
    search = Search(with_results_dir(arguments), {}, reporter)
    try:
        started = Sweep(arguments, group, search)
        started.find_earlier_runs()
        started.share_out(limit)
        started.check()
        queues = started.prepare()
        write_sweep(search.folder_of(group), arguments.given, limit)
        return started.enqueue(queues)
    except BaseException:
        search.close()
        raise


def _read(
    spec: RunSpec, at_once: int | str | None, reporter: Reporter
) -> tuple[Arguments, str, int | None]:
    """With --resume, the sweep's earlier flags fill in for those that are not given."""
    arguments = arguments_of(spec)
    chosen = options.glance(arguments.for_trainer)
    if "run_id" not in chosen:
        raise InputError("A sweep needs a name.", "Add --run-id NAME. Its runs go below that.")
    group = checked_run_id(chosen["run_id"])
    if "resume" in chosen and (earlier := read_sweep(with_results_dir(arguments).results / group)):
        flags = flags_beside(earlier["given"], arguments.given)
        if words := as_words(flags):
            reporter.note(f"As before: {joined(words)}")
        arguments = arguments_of(with_flags(spec, flags))
        at_once = earlier.get("at_once") if at_once is None else at_once
    if arguments.settings.num_envs == values.AUTO_ENVS:
        raise InputError("--num-envs auto would give one run the whole host.", "Give a number.")
    if "inference" in chosen:
        raise InputError("A sweep trains, so it cannot take --inference.", "Use `fleet eval`.")
    limit = (
        converted(values.whole_number(1, MOST_RUNS), str(at_once), "--at-once")
        if at_once is not None
        else None
    )
    return arguments, group, limit
