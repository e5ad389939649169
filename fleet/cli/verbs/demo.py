import itertools
import tempfile
from dataclasses import replace
from pathlib import Path

from fleet.cli.output import Output
from fleet.cli.parser import Parser
from fleet.cli.training import add_training_options, train
from fleet.cli.training_arguments import parse_training
from fleet.releases import options
from fleet.releases.catalogue import find_release
from fleet.sample.build import CONFIG, DEFAULT_RELEASE, write_sample

# Environment 1 gets seed 2. Its first player crashes, to show what Fleet does about that.
_ONE_CRASH = ["--fault", "segfault", "--fault-seed", "2", "--fault-step", "500"]


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    add_training_options(parser)
    parser.usage = "%(prog)s [OPTIONS]"
    given = parse_training(parser, words, output, find_file=False)
    release = find_release(given.settings.release or DEFAULT_RELEASE)
    chosen = options.glance(given.for_trainer)
    run_id = "demo"
    if not {"resume", "force"} & set(chosen):
        run_id = _free_run_id(Path(chosen.get("results_dir", "results")))
    output.note("The player is a stand-in for a Unity build. The trainer is the real one.")
    if given.env_args is None:
        output.note("One player is set to crash, to show its replacement and its evidence.")
    with tempfile.TemporaryDirectory() as build:
        executable = write_sample(Path(build), release)
        settings = replace(
            given.settings,
            config=str(Path(build, CONFIG)),
            env=str(executable),
            num_envs=4 if given.settings.num_envs is None else given.settings.num_envs,
            graphics="none" if given.settings.graphics == "auto" else given.settings.graphics,
        )
        arguments = [
            *([] if given.own.seeds else ["--seed=1"]),
            f"--run-id={run_id}",
            *given.for_trainer,
        ]
        env_args = _ONE_CRASH if given.env_args is None else given.env_args
        return train(
            replace(given, settings=settings, for_trainer=arguments, env_args=env_args), output
        )


def _free_run_id(results: Path) -> str:
    names = ("demo" if number == 1 else f"demo-{number}" for number in itertools.count(1))
    return next(name for name in names if not (results / name).exists())
