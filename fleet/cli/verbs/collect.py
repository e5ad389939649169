from pathlib import Path

from fleet.api.search import Search
from fleet.cli.describing import outcome_lines
from fleet.cli.output import Output, plain, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments
from fleet.runs.copy_mark import is_incomplete, refuse_incomplete
from fleet.runs.stale_files import KEPT


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser)
    parser.add_argument("--to", metavar="DIR", type=Path, help="copy the run to DIR/RUN")
    given, output = parser.parse_args(words), Output()
    with Search.of(vars(given), output) as search:
        run = search.named(given.run_id, in_its_place=True)
        status, copied = run.collect(given.to)
    folder = Path(status.folder)
    if not status.active:
        refuse_incomplete(folder)
    output.note(f"New or changed files: {copied}")
    if status.active:
        output.note("The run is still going, so there is more to come.")
    if is_incomplete(folder):
        output.warn("Some files kept changing, so this copy is marked incomplete. Collect again.")
    if (folder / KEPT).is_dir():
        output.note(f"Models that the run itself no longer has are kept in {folder / KEPT}.")
    if given.json:
        print_json(status.as_json() | {"copied": copied, "incomplete": is_incomplete(folder)})
    else:
        print(plain("\n".join(outcome_lines(status))))
    return 0
