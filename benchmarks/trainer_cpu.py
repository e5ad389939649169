"""The trainer's CPU time for each step, against stock's, over whole cycles of its updates."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from results import Figure, interleaved, ratios
from trainings import Job, Training

WORDS = ["--num-envs=4", "--no-graphics"]


@dataclass(frozen=True)
class Work:
    target: float
    player: str = ""
    # The steps from one update to the next, and how many of those cycles to measure.
    cycle: int = 4096
    cycles: int = 5
    settings: dict[str, Any] = field(default_factory=dict)
    hyperparameters: dict[str, Any] = field(default_factory=dict)
    network: dict[str, Any] = field(default_factory=dict)


WORKS = {
    "ball": Work(
        0.25,
        cycle=12_000,
        cycles=4,
        settings={"time_horizon": 1000},
        hyperparameters={"batch_size": 64, "buffer_size": 12_000},
        network={"hidden_units": 128, "normalize": True},
    ),
    "walker": Work(
        0.55,
        "--agents 10 --more-observations 237 --more-actions 37",
        cycle=20_480,
        cycles=2,
        settings={"time_horizon": 1000},
        hyperparameters={"batch_size": 2048, "buffer_size": 20_480},
        network={"hidden_units": 512, "num_layers": 3, "normalize": True},
    ),
    "discrete": Work(0.6, "--discrete"),
    "lstm": Work(0.6, network={"memory": {"memory_size": 64, "sequence_length": 16}}),
    "sac": Work(
        0.6,
        settings={"trainer_type": "sac"},
        hyperparameters={"buffer_size": 50_000, "steps_per_update": 10},
        cycles=3,
    ),
    "poca": Work(
        0.6, "--groups --teams 2", settings={"trainer_type": "poca", "self_play": {}}, cycles=3
    ),
}


def trainer_cpu(name: str, scratch: Path) -> Iterator[Figure]:
    work = WORKS[name]
    job = Job(scratch, work.cycle // 2)
    job.behavior.update(work.settings)
    job.behavior["hyperparameters"].update(work.hyperparameters)
    job.behavior["network_settings"].update(work.network)

    def milliseconds(starting: AbstractContextManager[Training]) -> float:
        with starting as training:
            training.counts_cpu = True
            first = training.reach(work.cycle // 2)
            last = training.reach(first.step + work.cycles * work.cycle)
        return 1000 * (last.cpu_seconds - first.cpu_seconds) / (last.step - first.step)

    found = interleaved(
        {
            "fleet": lambda: milliseconds(job.fleet(*WORDS, player=work.player)),
            "stock": lambda: milliseconds(job.stock(*WORDS, player=work.player, spins=False)),
        }
    )
    shares = ratios(found["fleet"], found["stock"])
    yield Figure(f"trainer_cpu_{name}", shares, at_most=work.target, beside=found)
