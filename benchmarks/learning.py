"""The time from the command to a good model, against stock."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from results import Figure
from trainings import Job

SEEDS = (1, 2, 3, 4, 5)
# Nine tenths of the sample's full reward.
GOOD = 9.0


def time_to_reward(scratch: Path) -> Iterator[Figure]:
    job, words = Job(scratch, 2000), ["--num-envs=4", "--no-graphics"]
    job.command("build", "--env=build", *words)
    seconds: dict[str, list[float]] = {"fleet": [], "stock": []}
    steps: dict[str, list[int]] = {"fleet": [], "stock": []}
    for seed in SEEDS:
        for name in list(seconds)[:: 1 if seed % 2 else -1]:
            with getattr(job, name)(*words, f"--seed={seed}") as training:
                good = training.first(lambda summary: (summary.reward or 0) >= GOOD)
            seconds[name].append(good.seen - training.began)
            steps[name].append(good.step)
    shares = [it / statistics.median(seconds["stock"]) for it in seconds["fleet"]]
    yield Figure("time_to_reward", shares, at_most=0.5, beside={**seconds, "steps": steps})
