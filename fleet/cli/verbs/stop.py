from fleet.cli.output import Output
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments, named_run
from fleet.cli.watching import report_end
from fleet.errors import ExitCode


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser)
    parser.add_argument("--kill", action="store_true", help="end it at once, without saving")
    given, output = parser.parse_args(words), Output()
    run = named_run(given.run_id, given, output)
    if not (status := run.status()).active:
        output.note("It had already ended.")
        report_end(status, output, given.json)
        return ExitCode.FINISHED
    with output.step("Killing the run" if given.kill else "Saving a checkpoint and the model"):
        status = run.kill() if given.kill else run.stop()
    report_end(status, output, given.json)
    return ExitCode.FAILED if status.state == "failed" else ExitCode.FINISHED
