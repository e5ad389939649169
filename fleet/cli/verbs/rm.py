from fleet.cli.describing import short_path
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments, named_run
from fleet.errors import InputError


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser, "+")
    parser.add_argument("-f", "--force", action="store_true", help="stop a live run first")
    given, output = parser.parse_args(words), Output()
    runs = {run_id: named_run(run_id, given, output) for run_id in given.run_id}
    live = [run_id for run_id, run in runs.items() if run.status().active]
    if live and not given.force:
        raise InputError(f"The run {live[0]} is still running.", "Stop it first, or add --force.")
    for run_id, run in runs.items():
        if run.status().active:
            with output.step(f"Stopping {run_id}"):
                run.stop()
        if record := run.record:
            record.delete()
        kept = f" Its results stay in {short_path(run.folder)}." if run.folder.exists() else ""
        output.note(f"Removed {run_id}.{kept}")
    if given.json:
        print_json({"removed": list(runs)})
    return 0
