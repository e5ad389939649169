"""Follows a group of runs, and says how it ended."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.live import Live
from rich.text import Text

from fleet.api.members import Members
from fleet.api.viewing import tensorboard_of
from fleet.cli.describing import score_of
from fleet.cli.output import Output, plain, print_json
from fleet.cli.tables import member_lines, ranking_lines, tally
from fleet.common.errors import ExitCode
from fleet.common.shell_words import quoted
from fleet.runs.outcomes import outcome_of
from fleet.runs.ranking import rank
from fleet.runs.status import Status
from fleet.runs.sweep_file import read_sweep

_MOST_LISTED = 15


def watch_group(
    members: Members, output: Output, between_polls: Callable[[], None] = lambda: None
) -> list[Status]:
    """Prints a line when a run starts or ends. On a terminal it also lists those that are going."""
    live = Live(console=output.console, transient=True, auto_refresh=False)
    if output.interactive:
        live.start()
    states: dict[str, str] = {}
    try:
        for statuses in members.following():
            for status in statuses:
                if states.setdefault(status.run_id, status.state) != status.state:
                    states[status.run_id] = status.state
                    output.note(_news(status), "red" if status.state == "failed" else "")
            if live.is_started:
                going = [it for it in statuses if it.active and it.state != "queued"]
                lines = [tally(members.group, statuses), *member_lines(going[:_MOST_LISTED])]
                live.update(Text(plain("\n".join(lines))), refresh=True)
            between_polls()
    finally:
        live.stop()
    return statuses


@contextmanager
def group_tensorboard_if(wanted: bool, members: Members, output: Output) -> Iterator[None]:
    if not wanted:
        yield
        return
    with tensorboard_of(members.runs, members.search, {}) as address:
        output.note(f"TensorBoard: {address}", "bold")
        yield


def report_group(
    members: Members, statuses: Sequence[Status], output: Output, as_json: bool
) -> int:
    """Returns the exit code: that of a failed run, if there is one."""
    statuses = [status.live_or_training for status in statuses]
    output.note(f"\n{tally(members.group, statuses)}", "bold")
    name = quoted(members.group)
    if any(status.active for status in statuses):
        output.note(f"Watch with `fleet attach {name}`; end with `fleet stop {name}`.")
    else:
        output.note("\n".join(ranking_lines(rank(list(map(outcome_of, statuses))))))
        output.note("\n".join([*failure_lines(statuses), f"For its curves: fleet report {name}"]))
        if any(status.state != "finished" for status in statuses):
            verb = "sweep" if read_sweep(members.folder) else "train"
            output.note(f"To finish it: fleet {verb} --run-id {name} --resume")
    if as_json:
        print_json([status.as_json() for status in statuses])
    return exit_code_of(statuses)


def exit_code_of(statuses: Sequence[Status]) -> int:
    codes = {status.exit_code for status in statuses if not status.active}
    return ExitCode.FAILED if ExitCode.FAILED in codes else max(codes, default=ExitCode.FINISHED)


def failure_lines(statuses: Sequence[Status]) -> list[str]:
    failed = [it for it in statuses if it.state in ("failed", "refused")]
    lines = [_news(it) for it in failed[:_MOST_LISTED]]
    return [*lines, f"For more: fleet status {quoted(failed[0].run_id)}"] if failed else []


def _news(status: Status) -> str:
    if status.state in ("failed", "refused"):
        return f"{status.run_id}: {status.state}. {status.record.get('cause') or ''}"
    scores = [] if status.active else list(map(score_of, status.behaviors))
    return f"{status.run_id}: {status.state}" + (f", at {', '.join(scores)}" if scores else "")
