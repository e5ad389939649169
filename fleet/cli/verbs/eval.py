from fleet.api.evaluating import EPISODES, EvaluationResult, Trial, evaluate_run
from fleet.cli.interrupts import sigterm_as_ctrl_c
from fleet.cli.output import Output, aligned, plain, print_json
from fleet.cli.parser import Parser
from fleet.cli.training_arguments import parse_training
from fleet.common.errors import ExitCode


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    parser.usage = "%(prog)s RUN [--best] [--episodes N] [OPTIONS] [--env-args ...]"
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("--best", action="store_true", help="the best model, not the present one")
    parser.add_argument("--episodes", metavar="N", default=EPISODES, help=f"how many ({EPISODES})")
    parser.add_argument(
        "--lesson", metavar="N", dest="in_lesson", help="from 0; else the run's last"
    )
    parser.add_argument("--video", metavar="FILE.mp4", help="record one Unity player's screen")
    parser.add_argument("--timeout", metavar="TIME", default="1h", help="when to give up (1h)")
    parser.add_argument("--env", metavar="BUILD", help="in place of the run's own build")
    parser.add_argument("--results-dir", metavar="DIR", help="where the run is")
    spec, given = parse_training(parser, words, output)
    trial = Trial(given.best, given.episodes, given.in_lesson, given.video, given.timeout)
    with sigterm_as_ctrl_c():
        result = evaluate_run(given.run, trial, spec, output)
    if given.json:
        print_json(result.as_json())
    else:
        print(plain("\n".join(_lines(result))))
    return ExitCode.FINISHED if result.complete else ExitCode.FAILED


def _lines(result: EvaluationResult) -> list[str]:
    table: list[list[object]] = [["BEHAVIOUR", "EPISODES", "REWARD", "LENGTH"]]
    for it in result.behaviors:
        reward = None if it.mean_reward is None else f"{it.mean_reward:.2f} +- {it.std_reward:.2f}"
        shared = f", and {it.mean_group_reward:.2f} for the group" if it.mean_group_reward else ""
        length = it.mean_length and f"{it.mean_length:.1f}"
        table.append([it.name, it.episodes, reward and reward + shared, length])
    lessons = [f"{it['parameter']}: lesson {it['number']}" for it in result.lessons]
    return [*aligned(table), *lessons, *([f"Video: {result.video}"] if result.video else [])]
