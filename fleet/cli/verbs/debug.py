import signal
import sys

from fleet.api.search import Search
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser)
    parser.usage = "%(prog)s RUN [--env I [--attempt A]] [OPTIONS] [-- GDB ARGUMENTS]"
    parser.add_argument("--env", type=int, metavar="I", help="which environment's core")
    parser.add_argument("--attempt", type=int, metavar="A", help="which attempt's (the latest)")
    split = words.index("--") if "--" in words else len(words)
    given, output = parser.parse_args(words[:split]), Output()
    if given.env is None and given.attempt is not None:
        parser.error("--attempt needs --env")
    terminal = sys.stdin.isatty() and sys.stdout.isatty()
    with Search.of(vars(given), output) as search:
        run = search.named(given.run_id, in_its_place=True)
        choice = given.env, given.attempt, words[split + 1 :]
        if given.json:
            print_json({"command": run.debugger(*choice, terminal=terminal)})
            return 0
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for gdb.
        return run.debug(*choice, terminal=terminal)
