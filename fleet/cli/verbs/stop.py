from fleet.api.members import Members
from fleet.api.search import Search
from fleet.cli.describing import stopping_words
from fleet.cli.groups import report_group
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments
from fleet.cli.watching import report_end
from fleet.common.errors import ExitCode


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser)
    parser.add_argument("--kill", action="store_true", help="end it at once, without saving")
    given, output = parser.parse_args(words), Output()
    with Search.of(vars(given), output) as search:
        if members := Members.find(given.run_id, search):
            with output.step("Killing them" if given.kill else "Stopping, and saving the models"):
                statuses = members.stop(kill=given.kill)
            report_group(members, statuses, output, given.json)
            return ExitCode.FINISHED
        run = search.named(given.run_id)
        status = run.status()
        if was_active := status.active:
            with output.step("Killing it" if given.kill else stopping_words(status)):
                status = run.kill() if given.kill else run.stop()
        else:
            output.note("It had already ended.")
        status = run.collect_if_ours(status)
    status = status if was_active else status.of_training
    report_end(status, output)
    if given.json:
        print_json(status.as_json())
    return ExitCode.FAILED if was_active and status.state == "failed" else ExitCode.FINISHED
