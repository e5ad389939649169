from dataclasses import asdict

from fleet.api.checking import check_spec
from fleet.cli.describing import finding_lines
from fleet.cli.output import Output, plain, print_json
from fleet.cli.parser import Parser
from fleet.cli.training import add_training_options
from fleet.cli.training_arguments import parse_either
from fleet.common.errors import ExitCode
from fleet.common.findings import refusal


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    add_training_options(parser)
    spec, given = parse_either(parser, words, output)
    result = check_spec(spec, output)
    if given.json:
        print_json(asdict(result))
    else:
        lines = [line for finding in result.findings for line in finding_lines(finding)]
        print(plain("\n".join([*lines, *(["Ready to train."] if result.ok else [])])))
    return ExitCode.FINISHED if result.ok else refusal(result.findings).exit_code
