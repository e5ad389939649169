from dataclasses import replace
from pathlib import Path

from fleet.agent.run_folder import RunFolder
from fleet.cli.describing import outcome_lines
from fleet.cli.output import Output, plain, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments, named_run
from fleet.errors import InputError
from fleet.runs.collecting import copy_run


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser)
    parser.add_argument("--to", metavar="DIR", type=Path, help="copy the run to DIR/RUN")
    given, output = parser.parse_args(words), Output()
    status = named_run(given.run_id, given, output).status()
    if not status.folder.record.is_file():
        raise InputError(
            f"The run's folder, {status.folder.path}, is gone.",
            "If you moved it, name its new place with --results-dir.",
        )
    folder, copied = copy_run(status, given.to) if given.to else (status.folder.path, 0)
    status = replace(status, folder=RunFolder(folder))
    if given.to:
        output.note(f"Copied {copied} new or changed files.")
    if status.active:
        output.note("The run is still going, so there is more to come.")
    if given.json:
        print_json(status.as_json() | {"copied": copied})
    else:
        print(plain("\n".join(outcome_lines(status))))
    return 0
