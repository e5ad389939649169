"""Starts Fleet or stock mlagents-learn on the sample, and reads both the same way."""

import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import yaml
from docker.models.containers import Container

from fleet.cli.output import Output
from fleet.releases.catalogue import find_release
from fleet.releases.locks import Lock
from fleet.runtimes.cache import Cache, isolated_variables
from fleet.runtimes.docker_runtime import RUN_LABEL
from fleet.runtimes.engine import connect
from fleet.sample.build import CONFIG, write_sample

RELEASE = "1.1.0"
SSH_CONFIG = Path(__file__).resolve().parent.parent / ".lab/ssh_config"
FLEET = [sys.executable, "-m", "fleet"]
_SUMMARY = re.compile(r"Step: (\d+)\. Time Elapsed: ([\d.]+) s")


@dataclass(frozen=True)
class Summary:
    step: int
    # By the trainer's own clock, and by this one.
    elapsed: float
    seen: float


def wait_until(condition: Callable[[], object], seconds: float = 1800) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.05)


class Training:
    def __init__(self, command: list[str], run_id: str, **options: Any) -> None:
        self.run_id, self.began = run_id, time.monotonic()
        self.summaries: list[Summary] = []
        self.printed: list[str] = []
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        for line in self.process.stdout or ():
            self.printed.append(line)
            if found := _SUMMARY.search(line):
                self.summaries.append(Summary(int(found[1]), float(found[2]), time.monotonic()))

    def reach(self, step: int) -> Summary:
        def reached() -> Summary | None:
            return next((it for it in self.summaries if it.step >= step), None)

        wait_until(lambda: reached() or not self._reader.is_alive())
        return reached() or sys.exit("".join(self.printed[-40:]))

    def speed(self, first: int, last: int) -> float:
        start, end = self.reach(first), self.reach(last)
        return (end.step - start.step) / (end.elapsed - start.elapsed)

    def containers(self) -> list[Container]:
        return list(connect()[0].containers.list(filters={"label": f"{RUN_LABEL}={self.run_id}"}))


class Job:
    def __init__(self, folder: Path, summary_freq: int, release: str = RELEASE) -> None:
        """With the sample's own config, and no end."""
        self.folder = folder
        self.build = write_sample(folder / "build", find_release(release)).parent
        self.config = yaml.safe_load((self.build / CONFIG).read_text())
        self.behavior = self.config.get("default") or self.config["behaviors"]["BallBalance"]
        self.behavior.update(max_steps=10**8, summary_freq=summary_freq)

    def command(self, *words: str) -> str:
        return subprocess.check_output([*FLEET, *words], cwd=self.folder, text=True)

    @contextmanager
    def fleet(self, *words: str, player: str = "") -> Iterator[Training]:
        program = [*FLEET, "train", "--runtime=docker", "--env=build"]
        with self._running(program, words, player, os.environ) as it:
            yield it
        subprocess.run([*FLEET, "rm", "--force", it.run_id], cwd=self.folder, capture_output=True)

    @contextmanager
    def stock(
        self, *words: str, player: str = "", more: Mapping[str, str] | None = None
    ) -> Iterator[Training]:
        """From the same lock, with no containers."""
        prefix = Cache(Output()).python(Lock(RELEASE, "cpu"))[-1]
        variables = {**isolated_variables(prefix), **(more or {}), "PYTHONUNBUFFERED": "1"}
        # Its players write into the build, and Fleet would take that for a rebuild.
        shutil.copytree(self.build, self.folder / "copy", dirs_exist_ok=True)
        program = [f"{prefix}/bin/mlagents-learn", "--env=copy/BallBalance"]
        with self._running(program, words, player, variables) as it:
            yield it

    @contextmanager
    def _running(
        self, program: list[str], words: Sequence[str], player: str, variables: Mapping[str, str]
    ) -> Iterator[Training]:
        (self.folder / CONFIG).write_text(yaml.safe_dump(self.config))
        run_id = f"bench-{secrets.token_hex(3)}"
        command = [*program, CONFIG, f"--run-id={run_id}", *words]
        command += ["--env-args", *player.split()] if player else []
        training = Training(command, run_id, cwd=self.folder, env=variables)
        try:
            yield training
        finally:
            end(training)


def end(training: Training) -> None:
    """Stock leaves its players behind if it has to be killed."""
    descendants = []
    with suppress(psutil.Error):
        descendants = psutil.Process(training.process.pid).children(recursive=True)
    training.process.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        training.process.wait(90)
    training.process.kill()
    for process in descendants:
        with suppress(psutil.Error):
            process.kill()
