from fleet.cli.describing import cause_lines, outcome_lines, progress_lines, short_path
from fleet.cli.output import Output, aligned, plain, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments, every_run, named_run
from fleet.errors import FleetError
from fleet.runs.run import Run
from fleet.runs.status import Status


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser, "?")
    given, output = parser.parse_args(words), Output()
    if given.run_id is not None:
        _show_one(named_run(given.run_id, given, output).status(), given.json)
        return 0
    statuses = [_status_or_unknown(run, output) for run in every_run(given, output)]
    if given.json:
        print_json([status.as_json() for status in statuses])
    elif statuses:
        headings = ["RUN", "STATE", "STEPS", "STARTED (UTC)", "FOLDER"]
        print("\n".join(aligned([headings, *map(_row, statuses)])))
    else:
        output.note("There are no runs yet. Try `fleet demo`.")
    return 0


def _show_one(status: Status, as_json: bool) -> None:
    if as_json:
        print_json(status.as_json())
    else:
        lines = [*progress_lines(status), *outcome_lines(status), *cause_lines(status)]
        print(plain("\n".join([f"{status.run_id}: {status.state}", *lines])))


def _status_or_unknown(run: Run, output: Output) -> Status:
    """One run that cannot be asked must not hide the rest."""
    try:
        return run.status()
    except FleetError as error:
        output.warn(f"{short_path(run.folder)}: {error.cause}")
        return Status.unknown(run.folder)


def _row(status: Status) -> list[str | None]:
    steps = ", ".join(f"{it['step']:,}/{it['max_steps']:,}" for it in status.behaviors)
    started = str(status.record.get("started", ""))[:16].replace("T", " ")
    return [
        status.run_id,
        status.state,
        steps or None,
        started or None,
        short_path(status.folder.path),
    ]
