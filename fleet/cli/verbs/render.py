from pathlib import Path

from fleet.api.building import render
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.training_arguments import parse_either


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="where to write")
    parser.add_argument("--push", action="store_true", help="Kubernetes: build and push the images")
    spec, given = parse_either(parser, words, output)
    plan, files = render(spec, given.out, output, push=given.push)
    if given.json:
        print_json({"files": list(map(str, files)), "unmatched": plan.request.overrides.unmatched})
    else:
        print(*files, sep="\n")
    return 0
