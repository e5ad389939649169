import argparse
import re
from dataclasses import asdict
from pathlib import Path

from fleet.cli.output import Output, aligned, plain, print_json
from fleet.cli.parser import Parser
from fleet.cli.settings_arguments import add_settings, read_settings
from fleet.common.errors import HostError, InputError
from fleet.common.shell_words import quoted
from fleet.places.ssh.capturing import capture_host
from fleet.runs.entries import all_entries
from fleet.settings.table import converted
from fleet.settings.values import image_name
from fleet.software.capturing import capture_here, capture_image
from fleet.software.differences import Difference, differences
from fleet.software.snapshots import Snapshot, checked, read_snapshot

_FORMS = "a snapshot, a freeze, a run, a host, image:NAME, or `here`"


def main(parser: Parser, words: list[str]) -> int:
    parser.add_argument("a", metavar="A", help=_FORMS)
    parser.add_argument("b", metavar="B", help="the same")
    parser.add_argument("--all", action="store_true", help="list the harmless differences too")
    parser.add_argument("--python", metavar="PATH", help="the trainer's Python, where it captures")
    parser.add_argument("--env", metavar="BUILD", help="the build, where it captures")
    add_settings(parser, ["ssh_config", "identity"])
    given = parser.parse_args(words)
    found = differences(*(_snapshot(name, given) for name in (given.a, given.b)))
    breaking, other = [it for it in found if it.reason], [it for it in found if not it.reason]
    if given.json:
        print_json({"breaking": list(map(asdict, breaking)), "other": list(map(asdict, other))})
        return 0
    lines = [f"A: {given.a}", f"B: {given.b}", ""]
    lines.append(
        "Known to break training:" if breaking else "No difference is known to break training."
    )
    for it in breaking:
        lines += ["  {}: {} | {}".format(*_row(it)), f"    {it.reason}"]
    if other and given.all:
        lines += ["", "Other differences:", *(f"  {it}" for it in aligned(list(map(_row, other))))]
    elif other:
        lines += ["", f"Other differences: {len(other)}. --all lists them."]
    print(plain("\n".join(lines)))
    return 0


def _row(it: Difference) -> list[str]:
    return [it.what, *("-" if value is None else str(value)[:64] for value in (it.a, it.b))]


def _snapshot(name: str, given: argparse.Namespace) -> Snapshot:
    kind, _, rest = name.partition(":")
    runs = [Path("results", name), *(Path(it.folder) for it in all_entries() if it.run_id == name)]
    if Path(name).exists():
        return read_snapshot(Path(name))
    if run := next(filter(Path.exists, runs), None):
        return read_snapshot(run)
    if len(runs) > 1:
        raise InputError(
            f"The run {name} is not on this machine.", f"Run `fleet collect {quoted(name)}`."
        )
    if kind != "image" and re.search(r"[/\\]|\.(json|txt|ya?ml)$", name):
        raise InputError(f"There is nothing at {name}.", f"Give {_FORMS}.")
    if name == "here":
        found = capture_here(given.python, given.env)
    elif kind == "image":
        found = capture_image(converted(image_name, rest, "The image"), given.python, given.env)
    else:
        host = read_settings(given, [rest if kind == "host" else name]).hosts[0]
        try:
            found = capture_host(host, given.python, given.env, Output())
        except HostError as error:
            cause = f"{name} is no file or run here, so it was taken for a host. {error.cause}"
            raise HostError(cause, error.fix) from None
    for note in found["notes"]:
        Output().about(name).warn(note)
    return checked(found, name)
