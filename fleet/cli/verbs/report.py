import webbrowser
from pathlib import Path

from fleet.api.comparing import write_group_report
from fleet.api.members import Members
from fleet.api.search import Search
from fleet.cli.output import Output, plain, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments
from fleet.common.errors import InputError
from fleet.report.page import write_report


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser)
    parser.add_argument("--out", metavar="FILE", type=Path, help="in place of fleet/report.html")
    parser.add_argument("--open", action="store_true", help="show it in the browser")
    given, output = parser.parse_args(words), Output()
    with Search.of(vars(given), output) as search:
        if members := Members.find(given.run_id, search):
            path = write_group_report(members, given.out).absolute()
        elif (status := search.named(given.run_id).collect()[0]).has_never_started:
            raise InputError(f"{status.run_id} has not started.", "`fleet status` says why.")
        else:
            path = write_report(status.of_training, given.out).absolute()
    if given.json:
        print_json({"path": str(path)})
    else:
        print(plain(path))
    if given.open:
        webbrowser.open(path.as_uri())
    return 0
