from dataclasses import asdict
from pathlib import Path

from fleet.api.exporting import export_models
from fleet.api.search import Search
from fleet.cli.output import Output, plain, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser)
    parser.add_argument(
        "--to", metavar="DIR", type=Path, required=True, help="such as Assets/Models"
    )
    parser.add_argument("--best", action="store_true", help="the best model, not the present one")
    given, output = parser.parse_args(words), Output()
    with Search.of(vars(given), output) as search:
        run = search.named(given.run_id)
        models = export_models(run, given.to.expanduser(), best=given.best, reporter=output)
    if given.json:
        print_json({"run_id": run.run_id, "models": list(map(asdict, models))})
    for model in [] if given.json else models:
        step = "" if model.step is None else f" (step {model.step:,})"
        print(plain(model.path + step))
    return 0
