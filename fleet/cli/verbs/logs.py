import argparse
import sys
import time
from pathlib import Path

from fleet.agent.run_folder import RunFolder
from fleet.cli.output import Output, plain, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import add_run_arguments, named_run
from fleet.errors import InputError
from fleet.runs.tail import Tail


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser)
    parser.add_argument("--env", type=int, metavar="I", help="this environment's Player.log")
    parser.add_argument("--attempt", type=int, metavar="A", help="which attempt (the latest)")
    parser.add_argument("--output", action="store_true", help="the player's stdout and stderr")
    parser.add_argument("-f", "--follow", action="store_true", help="go on until the run ends")
    given, output = parser.parse_args(words), Output()
    if given.env is None and (given.attempt is not None or given.output):
        parser.error("--attempt and --output need --env")
    if given.json and given.follow:
        parser.error("--json cannot follow a log")
    run = named_run(given.run_id, given, output)
    folder = RunFolder(run.folder)
    while given.follow and given.env is not None and not folder.attempts(given.env):
        if not _may_yet_start(given.env, run.status().envs, run.status().active):
            break
        time.sleep(0.3)
    tail = Tail(_log(folder, given))
    if given.json:
        text = b"".join(iter(tail.read, b"")).decode(errors="replace")
        print_json({"path": str(tail.path), "text": text})
        return 0
    while True:
        going_on = given.follow and run.status().active
        latest = _log(folder, given)
        _print_rest(tail)
        if latest != tail.path:
            output.note(f"--- attempt {latest.parent.name} ---")
            tail = Tail(latest)
        elif going_on:
            time.sleep(0.3)
        else:
            return 0


def _may_yet_start(env: int, envs: list[dict[str, object]], active: bool) -> bool:
    return active and (not envs or 0 <= env < len(envs))


def _log(folder: RunFolder, given: argparse.Namespace) -> Path:
    if given.env is None:
        return folder.trainer_log
    attempts = folder.attempts(given.env)
    if not attempts:
        raise InputError(
            f"Environment {given.env} of this run has had no player.",
            "Environments count from 0; `fleet status RUN` lists them.",
        )
    attempt = attempts[-1] if given.attempt is None else given.attempt
    if attempt not in attempts:
        raise InputError(
            f"Environment {given.env} has no attempt {attempt}.",
            f"Give one from {attempts[0]} to {attempts[-1]}.",
        )
    return folder.attempt(given.env, attempt) / ("output.log" if given.output else "Player.log")


def _print_rest(tail: Tail) -> None:
    for content in iter(tail.read, b""):
        if sys.stdout.isatty():
            sys.stdout.write(plain(content.decode(errors="replace")))
        else:
            sys.stdout.buffer.write(content)
        sys.stdout.flush()
