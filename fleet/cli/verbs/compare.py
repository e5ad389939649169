from fleet.api.comparing import compare_named
from fleet.api.search import Search
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments
from fleet.cli.tables import ranking_lines


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser, nargs="+", help="a run, a group, or a folder of mlagents-learn's")
    parser.add_argument("--behavior", metavar="NAME", help="rank by this one; else by their mean")
    given = parser.parse_args(words)
    with Search.of(vars(given), Output()) as search:
        comparison = compare_named(given.run_id, search, given.behavior)
    if given.json:
        print_json(comparison.as_json())
    else:
        print("\n".join(ranking_lines(comparison)))
    return 0
