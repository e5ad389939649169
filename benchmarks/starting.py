"""How long a start takes, and what a run holds in memory and on disk."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from results import Figure, interleaved, ratios
from trainings import FLEET, Job, Training

from fleet.agent.run_folder import RunFolder
from fleet.runtimes.engine import connect

# In KiB, of each process that is not the player, Xvfb or this script.
OWN_PSS = """
for process in /proc/[0-9]*; do
    grep -qsaE 'mlagents-por[t]|Xvf[b]|smaps_rollu[p]' $process/cmdline ||
        sed -n 's/^Pss: *\\([0-9]*\\).*/\\1/p' $process/smaps_rollup
done 2> /dev/null
"""


def to_first_step(starting: AbstractContextManager[Training]) -> float:
    with starting as training:
        return training.reach(1).seen - training.began


def warm_start(scratch: Path) -> Iterator[Figure]:
    job, words = Job(scratch, 100), ["--num-envs=8", "--no-graphics"]
    job.command("build", "--env=build", *words)
    found = interleaved(
        {
            "fleet": lambda: to_first_step(job.fleet(*words)),
            "stock": lambda: to_first_step(job.stock(*words)),
        }
    )
    yield Figure("warm_start", ratios(found["fleet"], found["stock"]), at_most=1.5, beside=found)


def many(scratch: Path) -> Iterator[Figure]:
    job = Job(scratch, 100)
    job.command("build", "--env=build", "--no-graphics")

    def seconds(count: int) -> float:
        with job.fleet(f"--num-envs={count}", "--no-graphics") as training:
            taken = training.reach(1).seen - training.began
            events = RunFolder(scratch / "results" / training.run_id).events.read_text()
        assert events.count('"player_running"') == count and "_lost" not in events, events
        return taken

    found = interleaved({str(count): partial(seconds, count) for count in (8, 16, 32, 64)})
    added = [(d - c) / 32 / ((b - a) / 8) for a, b, c, d in zip(*found.values(), strict=True)]
    yield Figure("start_64", added, at_most=1.3, beside={"seconds": found})


def footprint(scratch: Path) -> Iterator[Figure]:
    """With one environment, so that no other container shares the warden's pages."""
    job = Job(scratch, 1000)
    with job.fleet("--no-graphics") as training:
        megabytes = []
        for step in (2000, 6000, 10_000):
            training.reach(step)
            (env,) = (it for it in training.containers() if "-env-" in str(it.name))
            output = env.exec_run(["sh", "-c", OWN_PSS])[1]
            assert isinstance(output, bytes)
            megabytes.append(sum(map(int, output.split())) * 1024 / 1e6)
    yield Figure("overhead_mb", megabytes, at_most=30)
    trainer = json.loads(job.command("build", "--json", "--env=build", "--no-graphics"))["images"][
        "trainer"
    ]
    size = connect()[0].images.get(trainer["name"]).attrs["Size"]
    yield Figure("trainer_image_gb", [size / 1e9], at_most=1.5)
    yield Figure("help_s", [_help_seconds() for _ in range(9)], at_most=0.3)


def _help_seconds() -> float:
    began = time.monotonic()
    subprocess.run([*FLEET, "--help"], check=True, capture_output=True)
    return time.monotonic() - began
