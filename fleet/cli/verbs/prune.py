from dataclasses import asdict

from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.settings_arguments import add_settings, read_settings
from fleet.places.local.pruning import prune
from fleet.places.ssh.place import SshPlace
from fleet.settings.table import HOST_SETTINGS, converted
from fleet.settings.values import whole_number


def main(parser: Parser, words: list[str]) -> int:
    parser.add_argument("--days", default="7", help="remove what was not used for this long (7)")
    parser.add_argument("--all", action="store_true", help="remove all that no live run uses")
    parser.add_argument("--host", help="prune this host, not this machine")
    add_settings(parser, HOST_SETTINGS)
    given, output = parser.parse_args(words), Output()
    days = 0 if given.all else converted(whole_number(0), given.days, "--days")
    if given.host:
        with SshPlace(read_settings(given, [given.host]), output) as place:
            pruned = place.prune(days)
    else:
        pruned = prune(days, output)
    for run_id in pruned.runs:
        output.note(f"Cleared up after {run_id}")
    for name in pruned.removed:
        output.note(f"Removed {name}")
    if not pruned.removed:
        hint = "" if given.all else " --all takes recent ones too."
        output.note(f"No image or cache to remove.{hint}")
    if given.json:
        print_json(asdict(pruned))
    return 0
