"""A user's folder, with the real `fleet` command run in it."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import yaml

from fleet.common.locations import state_dir
from fleet.releases.catalogue import find_release
from fleet.sample.build import write_sample

REPOSITORY = Path(__file__).resolve().parents[2]
FLEET = [sys.executable, "-m", "fleet"]
ENDLESS = 10**8


def wait_until(condition, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.2)
    return result


def read_json(path):
    return json.loads(path.read_text())


class Project:
    def __init__(self, scratch):
        self.path = scratch / "project"
        self.path.mkdir()
        self.state = scratch / "state"
        self.state.mkdir()
        self.variables = {**os.environ, "FLEET_STATE_DIR": str(self.state)}
        for name in ("SUDO_UID", "SUDO_GID"):
            self.variables.pop(name, None)
        self._started = []
        # Images outlive a test, so they go in the account's own list, where `fleet prune` looks.
        (state_dir() / "images").mkdir(parents=True, exist_ok=True)
        (self.state / "images").symlink_to(state_dir() / "images")

    def sample(self, release="1.1.0", folder="build", steps=600, **changes):
        """Writes the sample build, and a short trainer.yaml beside it."""
        executable = write_sample(self.path / folder, find_release(release))
        config = yaml.safe_load((executable.parent / "trainer.yaml").read_text())
        sizes = {"batch_size": 64, "buffer_size": 256}
        if "behaviors" in config:
            behavior = config["behaviors"]["BallBalance"]
            behavior["hyperparameters"].update(sizes)
        else:
            behavior = config["default"]
            behavior.update(sizes)
        behavior.update(max_steps=steps, summary_freq=2000, time_horizon=16, **changes)
        self.write_config(config)
        return executable

    def config(self):
        return yaml.safe_load((self.path / "trainer.yaml").read_text())

    def write_config(self, config):
        (self.path / "trainer.yaml").write_text(yaml.safe_dump(config, sort_keys=False))

    def fleet(self, *words, expect=0, **variables):
        done = subprocess.run(
            [*FLEET, *map(str, words)],
            cwd=self.path,
            env=self.variables | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == expect, done.stdout + done.stderr
        return done

    def json(self, verb, *words, **options):
        return json.loads(self.fleet(verb, "--json", *words, **options).stdout)

    def train_words(self, run_id, *words, player=""):
        graphics = [] if "--graphics" in words else ["--no-graphics"]
        runtime = [] if "--runtime" in words else ["--runtime", "docker"]
        start = ["train", "trainer.yaml", "--env", "build", "--run-id", run_id]
        env_args = ["--env-args", *player.split()] if player else []
        return [*start, *graphics, *runtime, *words, *env_args]

    def train(self, run_id, *words, player="", **options):
        return self.fleet(*self.train_words(run_id, *words, player=player), **options)

    def run_words(self, run_id, code, command, *words, player=""):
        """For `fleet run`. `code` is a folder of the repository."""
        own = [it for it in self.train_words(run_id, *words, player=player) if it != "trainer.yaml"]
        return ["run", "--code", REPOSITORY / code, *own[1:], "--", *shlex.split(command)]

    def start(self, *words, **options):
        process = subprocess.Popen(
            [*FLEET, *map(str, words)], cwd=self.path, env=self.variables, **options
        )
        self._started.append(process)
        return process

    def in_terminal(self, *words):
        import pexpect  # It has no `spawn` on Windows.

        variables = self.variables | {"TERM": "dumb"}
        program, *arguments = [*FLEET, *map(str, words)]
        options = {"cwd": self.path, "env": variables, "encoding": "utf-8", "timeout": 600}
        return pexpect.spawn(program, arguments, **options)

    def outcome_of(self, terminal):
        """Its exit code, and what it printed last. It must ask for no more passwords."""
        import pexpect

        assert terminal.expect([pexpect.EOF, "password: |sudo password on"]) == 0, terminal.before
        return terminal.wait(), terminal.before

    def steps_of(self, run_id):
        return sum(it["step"] for it in self.json("status", run_id)["behaviors"])

    def run(self, run_id):
        return RunFiles((self.path / "results" / run_id).resolve())

    def clear_up(self):
        for process in self._started:
            process.kill()
            process.wait()
        for path in self.state.glob("runs/*/record.json"):
            record = json.loads(path.read_text() or "{}")  # A test may have emptied it.
            if not record.get("cleared", True):
                words = [*FLEET, "stop", "--kill", "--", record["run_id"]]
                subprocess.run(words, cwd=self.path, env=self.variables, capture_output=True)


class RunFiles:
    def __init__(self, path):
        self.path = path

    @property
    def record(self):
        return read_json(self.path / "fleet/run.json")

    @property
    def progress(self):
        path = self.path / "fleet/progress.json"
        return read_json(path) if path.exists() else {}

    @property
    def log(self):
        return (self.path / "fleet/trainer.log").read_text()

    @property
    def step(self):
        return max((it["step"] for it in self.progress.get("behaviors", [])), default=0)

    def events(self, kind, **wanted):
        path = self.path / "fleet/events.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        wanted["kind"] = kind
        return [event for event in map(json.loads, lines) if wanted.items() <= event.items()]

    def wait_for(self, kind, count=1, **wanted):
        """Returns that event of its kind."""
        wait_until(lambda: len(self.events(kind, **wanted)) >= count, f"{kind} {count} {wanted}")
        return self.events(kind, **wanted)[count - 1]

    def attempt(self, env, attempt):
        return self.path / "fleet/envs" / str(env) / str(attempt)

    def exit(self, env, attempt):
        return read_json(self.attempt(env, attempt) / "exit.json")

    def player_log(self, env, attempt):
        return (self.attempt(env, attempt) / "Player.log").read_text()

    def wait_for_steps(self):
        """The limit leaves room to build the images first."""
        before = wait_until(lambda: self.step, "the run takes steps", seconds=1200)
        wait_until(lambda: self.step > before, "the run takes more steps")

    def contents(self):
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}
