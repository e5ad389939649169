import sys
from dataclasses import asdict
from pathlib import Path

from fleet.cli.describing import diagnosis_lines
from fleet.cli.output import plain, print_json
from fleet.cli.parser import Parser
from fleet.diagnosis.diagnose import diagnose
from fleet.diagnosis.logs import find_sources


def main(parser: Parser, words: list[str]) -> int:
    parser.add_argument(
        "paths", metavar="PATH", nargs="*", help="a run's folder, logs, or - for stdin"
    )
    given = parser.parse_args(words)
    if not given.paths and sys.stdin.isatty():
        parser.error("name a run's folder or some logs, or pipe a log in")
    paths = [_or_run(path) for path in given.paths] or ["-"]
    found = asdict(diagnose(find_sources(paths)))
    if given.json:
        print_json(found)
    else:
        print(plain("\n".join(diagnosis_lines(found))))
    return 0


def _or_run(path: str) -> str:
    """The other verbs take a run's id, so this one does too."""
    run = Path("results", path)
    return str(run) if path != "-" and not Path(path).exists() and run.is_dir() else path
