"""Steps a second, over whole cycles of collecting and updating, without start-up."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

import psutil
from results import Figure, interleaved, ratios
from trainings import SSH_CONFIG, Job, Training

from fleet.agent.job import GRAPHICS_VARIABLE
from fleet.agent.warden.display import Display
from fleet.cli.output import Output
from fleet.runtimes.cache import Cache

# The sample's buffer.
CYCLE = 4096


def speed(starting: AbstractContextManager[Training], steps: int, first: int = CYCLE // 4) -> float:
    with starting as training:
        return training.speed(first, first + steps)


def against_stock(
    name: str,
    target: float,
    job: Job,
    steps: int,
    *words: str,
    player: str = "",
    more: Mapping[str, str] | None = None,
) -> Figure:
    found = interleaved(
        {
            "fleet": lambda: speed(job.fleet(*words, player=player), steps),
            "stock": lambda: speed(job.stock(*words, player=player, more=more), steps),
        }
    )
    return Figure(name, ratios(found["fleet"], found["stock"]), at_least=target, beside=found)


def cheap(scratch: Path) -> Iterator[Figure]:
    job = Job(scratch, CYCLE // 4)
    yield against_stock("steps_cheap", 2.5, job, 8 * CYCLE, "--num-envs=4", "--no-graphics")


def heavy(scratch: Path) -> Iterator[Figure]:
    job, words = Job(scratch, CYCLE // 4), ["--num-envs=2", "--no-graphics"]
    player, steps = "--step-cpu-ms 20", 3 * CYCLE
    found = interleaved(
        {
            "fleet": lambda: speed(_on_two_cores(job.fleet(*words, player=player)), steps),
            "stock": lambda: speed(_on_two_cores(job.stock(*words, player=player)), steps),
        }
    )
    yield Figure("steps_heavy", ratios(found["fleet"], found["stock"]), at_least=1.25, beside=found)


@contextmanager
def _on_two_cores(starting: AbstractContextManager[Training]) -> Iterator[Training]:
    cores = sorted(os.sched_getaffinity(0))
    with starting as training:
        if len(cores) > 2:
            training.reach(1)
            top = psutil.Process(training.process.pid)
            for thread in (it for each in [top, *top.children(True)] for it in each.threads()):
                os.sched_setaffinity(thread.id, cores[:2])
            for container in training.containers():
                container.update(cpuset_cpus=f"{cores[0]},{cores[1]}")
        yield training


def camera(scratch: Path) -> Iterator[Figure]:
    """Stock's players share one Xvfb, as under xvfb-run."""
    job, display = Job(scratch, CYCLE // 4), Display()
    job.behavior["hyperparameters"]["buffer_size"] = CYCLE // 4
    if not shutil.which("Xvfb"):
        os.environ[GRAPHICS_VARIABLE] = str(Cache(Output()).graphics(vulkan=False) or "")
    with (scratch / "xvfb.log").open("wb") as log:
        screen = {k: v for k, v in display.variables(scratch, log).items() if k != "PATH"}
    try:
        yield against_stock(
            "steps_camera",
            1.3,
            job,
            3 * CYCLE // 4,
            "--num-envs=2",
            player="--camera",
            more=screen,
        )
    finally:
        psutil.Process(display.pids[0]).terminate()


def two_hosts(scratch: Path) -> Iterator[Figure]:
    """Both lab hosts are containers of this machine, so the link has no added latency."""
    job = Job(scratch, CYCLE // 4)
    layouts = {"two": "[{host: lab1, envs: 0}, {host: lab2, envs: 4}]", "one": "[lab1]"}

    def measure(name: str) -> float:
        (scratch / "fleet.yaml").write_text(f"ssh_config: {SSH_CONFIG}\nhosts: {layouts[name]}")
        return speed(job.fleet("--num-envs=4", "--no-graphics"), 6 * CYCLE)

    found = interleaved({name: partial(measure, name) for name in layouts})
    yield Figure("steps_two_hosts", ratios(found["two"], found["one"]), at_least=0.9, beside=found)
