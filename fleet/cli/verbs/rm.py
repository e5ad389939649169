from fleet.api.members import Members
from fleet.api.search import Search
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser, nargs="+")
    parser.add_argument(
        "-f", "--force", action="store_true", help="also if it runs, or was not collected"
    )
    given = parser.parse_args(words)
    with Search.of(vars(given), Output()) as search:
        named = {
            run.run_id: run
            for it in given.run_id
            for run in search.members(it, in_its_place=True)
            or [search.named(it, in_its_place=True)]
        }
        Members("", list(named.values()), search).remove(force=given.force)
    if given.json:
        print_json({"removed": list(named)})
    return 0
