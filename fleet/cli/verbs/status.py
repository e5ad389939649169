import argparse

from fleet.api.members import Members
from fleet.api.search import Search
from fleet.cli.describing import (
    cause_lines,
    heading,
    outcome_lines,
    progress_lines,
)
from fleet.cli.groups import failure_lines
from fleet.cli.output import Output, plain, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments
from fleet.cli.tables import load_line, member_lines, run_lines, tally
from fleet.runs.status import Status


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser, nargs="?")
    parser.add_argument(
        "--load", action="store_true", help="only how busy the host or this machine is"
    )
    given, output = parser.parse_args(words), Output()
    with Search.of(vars(given), output) as search:
        if given.load:
            load = search.place.load()
            print_json(load) if given.json else print(
                plain(load_line(search.place.name or "Here", load))
            )
        elif given.run_id is None:
            _show_all(search, given, output)
        elif members := Members.find(given.run_id, search):
            _show_group(members, given.json)
        else:
            _show_one(search.named(given.run_id).status().live_or_training, given.json)
    return 0


def _show_all(search: Search, given: argparse.Namespace, output: Output) -> None:
    statuses = [it.live_or_training for it in Members("", search.listed(), search).known_statuses()]
    if given.json:
        print_json([status.as_json() for status in statuses])
        return
    if given.host and not search.place.is_scheduled:
        print(plain(load_line(given.host, search.place.load())))
    if statuses:
        print("\n".join(run_lines(statuses)))
    else:
        output.note("There are no runs yet. Try `fleet demo`.")


def _show_group(members: Members, as_json: bool) -> None:
    statuses = [status.live_or_training for status in members.known_statuses()]
    if as_json:
        print_json([status.as_json() for status in statuses])
    else:
        lines = [tally(members.group, statuses), *member_lines(statuses), *failure_lines(statuses)]
        print(plain("\n".join(lines)))


def _show_one(status: Status, as_json: bool) -> None:
    if as_json:
        print_json(status.as_json())
    else:
        lines = [*progress_lines(status), *outcome_lines(status), *cause_lines(status)]
        print(plain("\n".join([heading(status), *lines])))
