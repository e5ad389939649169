"""The arguments that `train`, `demo`, `build`, `push` and `render` share."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fleet import __version__
from fleet.cli.output import Output
from fleet.cli.parser import Parser
from fleet.cli.settings_arguments import add_settings, read_settings
from fleet.common.errors import InputError
from fleet.common.findings import refuse_errors
from fleet.releases.options import split_env_args
from fleet.request.read import read_request
from fleet.request.request import Request
from fleet.settings.table import ABOUT, Settings, flag
from fleet.settings.values import AUTO_ENVS

_NUM_ENVS = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
_NUM_ENVS.add_argument("--num-envs", nargs="?")


@dataclass(frozen=True)
class TrainingArguments:
    own: argparse.Namespace
    settings: Settings
    for_trainer: list[str]
    env_args: list[str] | None
    output: Output
    # The user's own trainer, if one was given.
    command: Sequence[str] = ()

    def request(
        self, more: Sequence[str] = (), *, to_run: bool = True, afresh: bool = False
    ) -> Request:
        words = [*self.for_trainer, *more]
        return read_request(
            self.settings,
            words,
            self.env_args,
            self.output,
            to_run=to_run,
            afresh=afresh,
            command=self.command,
        )

    def sound_request(self, *, to_run: bool) -> Request:
        request = self.request(to_run=to_run)
        refuse_errors(request.findings)
        return request


def parse_either(parser: Parser, words: list[str], output: Output) -> TrainingArguments:
    """The arguments of `train`; or those of `run`, if a command follows `--`."""
    before = split_env_args(words)[0]
    command = words[before.index("--") + 1 :] if "--" in before else []
    if not command or command[0].endswith((".yaml", ".yml")):
        return parse_training(parser, words, output)
    return replace(parse_training(parser, words[: -len(command) - 1], output), command=command)


def parse_training(
    parser: Parser, words: list[str], output: Output, *, find_file: bool = True
) -> TrainingArguments:
    parser.usage = parser.usage or "%(prog)s [CONFIG] --env BUILD [OPTIONS] [--env-args ...]"
    parser.epilog = (
        "Every other argument is mlagents-learn's, such as --env, --run-id, --num-envs, --resume, "
        "--force, --initialize-from and --no-graphics. --num-envs may also be auto. "
        "--env-args takes the rest of the line."
    )
    parser.add_argument("--version", action="version", version=f"mlagents-fleet {__version__}")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--host", action="append", default=[], help="may be given several times")
    where.add_argument("--local", action="store_true", help="ignore the hosts in fleet.yaml")
    add_settings(parser, ABOUT)
    before, env_args = split_env_args(words)
    own, for_trainer = parser.parse_known_args(before)
    ours = {
        flag(name) for name in [*vars(own), "from", "run_id", "num_envs", "resume", "no_graphics"]
    }
    if late := [word for word in env_args or [] if word.partition("=")[0] in ours]:
        output.warn(f"{late[0]} comes after --env-args, so it goes to the player, not to Fleet.")
    settings = read_settings(own, own.host, find_file=find_file)
    settings = replace(settings, hosts=()) if own.local else settings
    if settings.runtime == "kubernetes" and own.host:
        raise InputError("--host and --runtime kubernetes conflict.", "Keep one of the two.")
    if settings.runtime == "kubernetes":
        settings = replace(settings, hosts=())
    elif own.context or own.namespace or own.registry:
        raise InputError(
            "--context, --namespace and --registry are for Kubernetes.", "Add --runtime kubernetes."
        )
    count, rest = _NUM_ENVS.parse_known_args(for_trainer)
    if str(count.num_envs).lower() == "auto":
        settings, for_trainer = replace(settings, num_envs=AUTO_ENVS), rest
    elif count.num_envs and settings.num_envs == AUTO_ENVS:
        settings = replace(settings, num_envs=None)
    return TrainingArguments(own, settings, for_trainer, env_args, output)
