from dataclasses import replace

from fleet.cli.output import Output
from fleet.cli.parser import Parser
from fleet.cli.training import add_training_options, train
from fleet.cli.training_arguments import parse_training


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    parser.usage = "%(prog)s --env BUILD [OPTIONS] [--env-args ...] -- COMMAND"
    add_training_options(parser)
    split = words.index("--") if "--" in words else len(words)
    spec, given = parse_training(parser, words[:split], output)
    if not any(command := words[split + 1 :]):
        parser.error("end the line with your trainer, as in `-- python train.py`")
    return train(replace(spec, command=command), given, output)
