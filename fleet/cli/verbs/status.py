from fleet.api.search import Search
from fleet.cli.describing import (
    cause_lines,
    heading,
    outcome_lines,
    place_of,
    progress_lines,
    steps_of,
)
from fleet.cli.output import Output, aligned, plain, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments
from fleet.common.errors import FleetError
from fleet.places.interface import Run
from fleet.runs.status import Status


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser, nargs="?")
    given, output = parser.parse_args(words), Output()
    with Search.of(vars(given), output) as search:
        if given.run_id is not None:
            _show_one(search.named(given.run_id).status().live_or_training, given.json)
            return 0
        statuses = [_status_or_unknown(run, output) for run in search.listed()]
    statuses = [status.live_or_training for status in statuses]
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
        print(plain("\n".join([heading(status), *lines])))


def _status_or_unknown(run: Run, output: Output) -> Status:
    """One run that cannot be asked must not hide the rest."""
    try:
        return run.status()
    except FleetError as error:
        output.warn(f"{run.folder.name}: {error.cause}")
        return Status(str(run.folder), {})


def _row(status: Status) -> list[str | None]:
    steps = ", ".join(map(steps_of, status.behaviors))
    started = str(status.record.get("started", ""))[:16].replace("T", " ")
    return [status.run_id, status.state, steps or None, started or None, place_of(status)]
