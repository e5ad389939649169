"""The arguments that `train`, `demo`, `build` and `render` share."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fleet import __version__, settings_file
from fleet.cli.output import Output
from fleet.cli.parser import Parser
from fleet.releases.options import split_env_args
from fleet.runs.request import Request, read_request
from fleet.settings import ABOUT, Settings, converted, flag


@dataclass(frozen=True)
class TrainingArguments:
    own: argparse.Namespace
    settings: Settings
    for_trainer: list[str]
    env_args: list[str] | None

    def request(self, *, to_run: bool = True) -> Request:
        return read_request(self.settings, self.for_trainer, self.env_args, to_run=to_run)


def parse_training(
    parser: Parser, words: list[str], output: Output, *, find_file: bool = True
) -> TrainingArguments:
    parser.usage = parser.usage or "%(prog)s [CONFIG] --env BUILD [OPTIONS] [--env-args ...]"
    parser.epilog = (
        "Every other argument is mlagents-learn's, such as --env, --run-id, --num-envs, --resume, "
        "--force, --initialize-from and --no-graphics. --env-args takes the rest of the line."
    )
    parser.add_argument("--version", action="version", version=f"mlagents-fleet {__version__}")
    parser.add_argument("--settings", metavar="FILE", help="in place of ./fleet.yaml")
    for name, about in ABOUT.items():
        if isinstance(getattr(Settings, name), bool):
            parser.add_argument(flag(name), action=argparse.BooleanOptionalAction, help=about.help)
        elif not about.file_only:
            parser.add_argument(flag(name), metavar="VALUE", help=about.help)
    before, env_args = split_env_args(words)
    own, for_trainer = parser.parse_known_args(before)
    ours = {flag(name) for name in [*vars(own), "run_id", "num_envs", "resume", "no_graphics"]}
    if late := [word for word in env_args or [] if word.partition("=")[0] in ours]:
        output.warn(f"{late[0]} comes after --env-args, so it goes to the player, not to Fleet.")
    settings = Settings(**(_from_file(own.settings, find_file) | _from_flags(own)))
    return TrainingArguments(own, settings, for_trainer, env_args)


def _from_file(chosen: str | None, find_file: bool) -> dict[str, Any]:
    path = Path(chosen or settings_file.NAME)
    return settings_file.read_settings(path) if chosen or (find_file and path.exists()) else {}


def _from_flags(own: argparse.Namespace) -> dict[str, Any]:
    return {
        name: converted(about.convert, str(value), flag(name))
        for name, about in ABOUT.items()
        if (value := getattr(own, name, None)) is not None
    }
