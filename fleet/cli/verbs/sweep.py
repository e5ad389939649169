from fleet.api.sweeping import start_sweep
from fleet.cli.groups import group_tensorboard_if, report_group, watch_group
from fleet.cli.interrupts import Stopper, sigterm_as_ctrl_c
from fleet.cli.output import Output
from fleet.cli.parser import Parser
from fleet.cli.training import add_training_options
from fleet.cli.training_arguments import parse_either


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    parser.usage = (
        "%(prog)s [CONFIG] --env BUILD --run-id GROUP --set KEY=A,B [--seeds 1,2] [OPTIONS]"
    )
    parser.add_argument(
        "--at-once", metavar="N", help="how many runs go at the same time; else as many as fit"
    )
    add_training_options(parser)
    spec, given = parse_either(parser, words, output)
    with sigterm_as_ctrl_c():
        members = start_sweep(spec, given.at_once, output)
    with members.search:
        if given.detach:
            statuses = members.statuses()
        else:
            with (
                Stopper(output) as stopper,
                group_tensorboard_if(given.tensorboard, members, output),
            ):
                stopper.runs += members.runs
                statuses = watch_group(members, output, stopper.act)
        return report_group(members, statuses, output, given.json)
