import sys
import time
from contextlib import suppress

from fleet.api.search import Search
from fleet.api.viewing import tensorboard_for
from fleet.cli.interrupts import sigterm_as_ctrl_c
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser, nargs="*", help="runs, groups or folders; else all runs")
    given, output = parser.parse_args(words), Output()
    with (
        sigterm_as_ctrl_c(),
        Search.of(vars(given), output) as search,
        tensorboard_for(given.run_id, search) as address,
        suppress(KeyboardInterrupt),
    ):
        output.note(f"TensorBoard: {address}", "bold")
        output.note("Ctrl-C ends it. The runs go on.")
        if given.json:
            print_json({"url": address})
            sys.stdout.flush()
        while True:
            time.sleep(1)
    return 0
