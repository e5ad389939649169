import argparse
import time

from fleet.api.members import Members
from fleet.api.search import Search
from fleet.cli.groups import group_tensorboard_if, report_group, watch_group
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments
from fleet.cli.watching import Watcher, report_end, tensorboard_if, watch


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser)
    parser.add_argument("--tensorboard", action="store_true", help="serve it until Ctrl-C")
    given, output = parser.parse_args(words), Output()
    with Search.of(vars(given), output) as search:
        if members := Members.find(given.run_id, search):
            return _attach_group(members, given, output)
        run = search.named(given.run_id, in_its_place=given.tensorboard)
        watcher = Watcher(run, output, from_launch=False)
        had_ended = not watcher.status.active
        try:
            with tensorboard_if(given.tensorboard, run, output, levels_up=given.run_id.count("/")):
                if not had_ended:
                    output.note("Watching. Ctrl-C leaves the run going; `fleet stop` ends it.")
                watch([watcher], output)
                while had_ended and given.tensorboard and run.status():
                    time.sleep(2)
        except KeyboardInterrupt:
            if not had_ended:
                output.note("The run goes on.")
        status = watcher.status
        if not status.active:
            status = run.collect_if_ours(status)
            status = status.of_training if had_ended else status
            report_end(status, output)
    if given.json:
        print_json(status.as_json())
    return 0 if status.active else status.exit_code


def _attach_group(members: Members, given: argparse.Namespace, output: Output) -> int:
    had_ended = not any(status.active for status in members.statuses())
    try:
        with group_tensorboard_if(given.tensorboard, members, output):
            if not had_ended:
                output.note("Watching. Ctrl-C leaves the runs going; `fleet stop` ends them.")
            statuses = watch_group(members, output)
            while had_ended and given.tensorboard:
                time.sleep(2)
    except KeyboardInterrupt:
        statuses = members.statuses()
    code = report_group(members, statuses, output, given.json)
    return 0 if any(status.active for status in statuses) else code
