from fleet.agent.run_folder import RunFolder
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments, named_run
from fleet.cli.watching import Watcher, report_end


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser)
    given, output = parser.parse_args(words), Output()
    run = named_run(given.run_id, given, output)
    try:
        if run.status().active:
            output.note("Watching. Ctrl-C leaves the run going; `fleet stop` ends it.")
        status = Watcher(RunFolder(run.folder), output).watch(run)
    except KeyboardInterrupt:
        output.note("The run goes on.")
        if given.json:
            print_json(run.status().as_json())
        return 0
    report_end(status, output, given.json)
    return status.exit_code
