from fleet.cli.output import Output
from fleet.cli.parser import Parser
from fleet.cli.training import add_training_options, train
from fleet.cli.training_arguments import parse_training


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    add_training_options(parser)
    return train(*parse_training(parser, words, output), output)
