import itertools
import json
import sys
from pathlib import Path

from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.settings_arguments import add_settings, read_settings
from fleet.places.ssh.capturing import capture_host
from fleet.settings.table import converted
from fleet.settings.values import image_name
from fleet.software.capturing import capture_here, capture_image, cell


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--host", help="capture there")
    where.add_argument("--image", help="capture inside a Docker image")
    where.add_argument("--cell", action="store_true", help="print a notebook cell that captures")
    parser.add_argument("--python", metavar="PATH", help="the Python that runs mlagents-learn")
    parser.add_argument("--env", metavar="BUILD", help="the build, on the machine captured")
    parser.add_argument("--out", "-o", metavar="FILE", type=Path, help="where to write")
    add_settings(parser, ["ssh_config", "identity"])
    given = parser.parse_args(words)
    if given.cell:
        text = json.dumps({"cell": cell()}) if given.json else cell()
        given.out.write_text(text, "utf-8") if given.out else print(text)
        return 0
    if given.host:
        host = read_settings(given, [given.host]).hosts[0]
        snapshot = capture_host(host, given.python, given.env, Output())
    elif given.image:
        image = converted(image_name, given.image, "--image")
        snapshot = capture_image(image, given.python, given.env)
    else:
        snapshot = capture_here(given.python, given.env)
    for note in snapshot["notes"]:
        output.warn(note)
    out = given.out or (_free_name() if sys.stdout.isatty() and not given.json else None)
    if out:
        out.write_text(json.dumps(snapshot, indent=1) + "\n", "utf-8")
        output.note(f"Wrote {out}, of {snapshot.get('python', {}).get('executable', 'no Python')}.")
    if given.json or not out:
        print_json(snapshot)
    return 0


def _free_name() -> Path:
    names = ("snapshot" if number == 1 else f"snapshot-{number}" for number in itertools.count(1))
    return next(path for name in names if not (path := Path(f"{name}.json")).exists())
