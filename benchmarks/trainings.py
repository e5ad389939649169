"""Starts Fleet or stock mlagents-learn on the sample, and reads both the same way."""

import math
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
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil
import yaml
from docker.models.containers import Container
from results import RESULTS

from fleet.cli.output import Output
from fleet.releases.catalogue import find_release
from fleet.releases.locks import Lock
from fleet.runtimes.cache import Cache
from fleet.runtimes.docker_runtime import RUN_LABEL
from fleet.runtimes.engine import connect
from fleet.sample.build import CONFIG, write_sample

RELEASE = "1.1.0"
SSH_CONFIG = Path(__file__).resolve().parent.parent / ".lab/ssh_config"
FLEET = [sys.executable, "-m", "fleet"]
_PATIENT = str(Path(__file__).resolve().with_name("patient_learn.py"))
_SUMMARY = re.compile(r"Step: (\d+)\. Time Elapsed: ([\d.]+) s(?:\. Mean Reward: (-?\d+\.\d+))?")


@dataclass(frozen=True)
class Summary:
    step: int
    # By the trainer's own clock, and by this one.
    elapsed: float
    seen: float
    reward: float | None
    # The trainer's process so far, without its workers.
    cpu_seconds: float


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
        self.counts_cpu = False
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        for line in self.process.stdout or ():
            self.printed.append(line)
            if found := _SUMMARY.search(line):
                step, elapsed, seen = int(found[1]), float(found[2]), time.monotonic()
                reward = float(found[3]) if found[3] else None
                self.summaries.append(Summary(step, elapsed, seen, reward, self._cpu_seconds()))

    @cached_property
    def _trainer(self) -> psutil.Process:
        """Fleet's is the oldest of that name in its container, since the workers are its forks."""
        tops = [it.attrs["State"]["Pid"] for it in self.containers() if "trainer" in str(it.name)]
        inside = [it for top in tops for it in psutil.Process(top).children(recursive=True)]
        named = [it for it in inside if "fleet.agent.trainer" in it.cmdline()]
        return min(named, key=psutil.Process.create_time, default=psutil.Process(self.process.pid))

    def _cpu_seconds(self) -> float:
        if not self.counts_cpu:
            return 0
        with suppress(psutil.Error):
            return sum(self._trainer.cpu_times()[:2])
        return math.nan

    def reach(self, step: int) -> Summary:
        return self.first(lambda summary: summary.step >= step)

    def first(self, holds: Callable[[Summary], bool]) -> Summary:
        def reached() -> Summary | None:
            return next(filter(holds, self.summaries), None)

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
        self,
        *words: str,
        player: str = "",
        more: Mapping[str, str] | None = None,
        spins: bool = True,
    ) -> Iterator[Training]:
        """From the same lock, with no containers, and with no more variables than one has."""
        prefix = Cache(Output()).python(Lock(RELEASE, "cpu"))[-1]
        variables = {
            "PATH": f"{prefix}/bin:{os.defpath}",
            "HOME": str(self.folder),
            "LANG": "C.UTF-8",
            "PYTHONUNBUFFERED": "1",
            **(more or {}),
        }
        # Its players write into the build, and Fleet would take that for a rebuild.
        shutil.copytree(self.build, self.folder / "copy", dirs_exist_ok=True)
        # The stand-in imports from its data folder first.
        with suppress(FileExistsError):
            (self.folder / "copy/BallBalance_Data/grpc").symlink_to(_players_grpc(prefix))
        learn = [f"{prefix}/bin/mlagents-learn"] if spins else [f"{prefix}/bin/python", _PATIENT]
        program = [*learn, "--env=copy/BallBalance"]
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


def _players_grpc(prefix: Path) -> Path:
    """That of the players' image, which is less busy than the trainer's."""
    version = Lock(RELEASE, "cpu").parts("player").versions["grpcio"]
    folder = RESULTS.parent / f"grpcio-{version}"
    if not folder.exists():
        install = ["-m", "pip", "install", "--quiet", "--no-deps", f"--target={folder}"]
        subprocess.run([f"{prefix}/bin/python", *install, f"grpcio=={version}"], check=True)
    return folder / "grpc"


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
