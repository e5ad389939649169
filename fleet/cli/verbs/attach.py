import time

from fleet.api.search import Search
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments
from fleet.cli.watching import Watcher, report_end, tensorboard_if, watch


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser)
    parser.add_argument("--tensorboard", action="store_true", help="serve it until Ctrl-C")
    given, output = parser.parse_args(words), Output()
    with Search.of(vars(given), output) as search:
        run = search.named(given.run_id, in_its_place=given.tensorboard)
        watcher = Watcher(run, output, from_launch=False)
        had_ended = not watcher.status.active
        try:
            with tensorboard_if(given.tensorboard, run, output, levels_up=given.run_id.count("/")):
                if not had_ended:
                    output.note("Watching. Ctrl-C leaves the run going; `fleet stop` ends it.")
                watch([watcher], output)
                while had_ended and given.tensorboard and run.status():
                    time.sleep(2)
        except KeyboardInterrupt:
            if not had_ended:
                output.note("The run goes on.")
        status = watcher.status
        if not status.active:
            status = run.collect_if_ours(status)
            status = status.of_training if had_ended else status
            report_end(status, output)
    if given.json:
        print_json(status.as_json())
    return 0 if status.active else status.exit_code
