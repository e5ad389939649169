"""The arguments that name a run."""

import argparse
from pathlib import Path

from fleet import settings_file
from fleet.cli.output import Output
from fleet.cli.parser import Parser
from fleet.runs.finding import all_folders, find_folder
from fleet.runs.run import Run


def add_run_arguments(parser: Parser, nargs: str | None = None) -> None:
    parser.add_argument("run_id", metavar="RUN", **({"nargs": nargs} if nargs else {}))  # type: ignore[arg-type]
    parser.add_argument("--results-dir", metavar="DIR", help="where the run is, if ids are shared")


def named_run(run_id: str, given: argparse.Namespace, output: Output) -> Run:
    return Run(find_folder(run_id, _results(given), only_there=bool(given.results_dir)), output)


def every_run(given: argparse.Namespace, output: Output) -> list[Run]:
    folders = all_folders(_results(given), only_there=bool(given.results_dir))
    return [Run(folder, output) for folder in folders]


def _results(given: argparse.Namespace) -> Path:
    path = Path(settings_file.NAME)
    chosen = given.results_dir
    if not chosen and path.exists():
        chosen = settings_file.read_settings(path).get("results_dir")
    return Path(chosen or "results").expanduser()
