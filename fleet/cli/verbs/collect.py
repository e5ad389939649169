from pathlib import Path
from typing import Any

from fleet.api.members import Members
from fleet.api.search import Search
from fleet.cli.describing import outcome_lines
from fleet.cli.output import Output, plain, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments
from fleet.runs.copy_mark import is_incomplete, refuse_incomplete
from fleet.runs.stale_files import KEPT
from fleet.runs.status import Status


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser)
    parser.add_argument("--to", metavar="DIR", type=Path, help="copy the run to DIR/RUN")
    given, output = parser.parse_args(words), Output()
    with Search.of(vars(given), output) as search:
        if members := Members.find(given.run_id, search, in_its_place=True):
            copies = members.collect(given.to)
        else:
            copies = [search.named(given.run_id, in_its_place=True).collect(given.to)]
    output.note(f"New or changed files: {sum(copied for _, copied in copies)}")
    if any(status.active for status, _ in copies):
        output.note(
            f"The {'group' if members else 'run'} is still going, so there is more to come."
        )
    documents = [_checked(status, copied, output) for status, copied in copies]
    if given.json:
        print_json(documents if members else documents[0])
    elif members:
        print(plain(f"Results: {given.to / members.group if given.to else members.folder}"))
    else:
        print(plain("\n".join(outcome_lines(copies[0][0]))))
    return 0


def _checked(status: Status, copied: int, output: Output) -> dict[str, Any]:
    """Returns the copy's JSON."""
    folder = Path(status.folder)
    if not status.active:
        refuse_incomplete(folder)
    if is_incomplete(folder):
        output.warn("Some files kept changing, so this copy is marked incomplete. Collect again.")
    if (folder / KEPT).is_dir():
        output.note(f"Models that the run itself no longer has are kept in {folder / KEPT}.")
    return status.as_json() | {"copied": copied, "incomplete": is_incomplete(folder)}
