from dataclasses import asdict

from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.quantities import whole_number
from fleet.runs.pruning import prune
from fleet.settings import converted


def main(parser: Parser, words: list[str]) -> int:
    parser.add_argument("--days", default="7", help="remove what was not used for this long (7)")
    parser.add_argument("--all", action="store_true", help="remove all that no live run uses")
    given, output = parser.parse_args(words), Output()
    days = 0 if given.all else converted(whole_number(0), given.days, "--days")
    pruned = prune(days, output)
    for run_id in pruned.runs:
        output.note(f"Cleared up after {run_id}")
    for name in pruned.removed:
        output.note(f"Removed {name}")
    if not pruned.removed:
        output.note(
            "No image or cache to remove." + ("" if given.all else " --all takes recent ones too.")
        )
    if given.json:
        print_json(asdict(pruned))
    return 0
