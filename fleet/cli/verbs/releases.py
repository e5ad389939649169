from dataclasses import asdict

from fleet.cli.output import aligned, print_json
from fleet.cli.parser import Parser
from fleet.releases.catalogue import Release, catalogue
from fleet.releases.locks import variants

_HEADINGS = ["RELEASE", "DATE", "UNITY PACKAGE", "PYTHON PACKAGE", "API", "UNITY FROM", "LOCKS"]


def main(parser: Parser, words: list[str]) -> int:
    if parser.parse_args(words).json:
        print_json([asdict(it) | {"locks": variants(it.python_package)} for it in catalogue()])
    else:
        print("\n".join(aligned([_HEADINGS, *map(_row, catalogue())])))
        print("\n* Inferred: Unity names no Python package for this version.")
    return 0


def _row(release: Release) -> list[str | None]:
    mark = "*" if release.pairing == "inferred" else ""
    return [
        release.name,
        release.date,
        release.unity_package,
        release.python_package and release.python_package + mark,
        release.communicator_api,
        release.min_unity,
        ", ".join(variants(release.python_package)) or None,
    ]
