"""The speed with the number that `--num-envs auto` takes, against the best of a sweep."""

import os
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from results import Figure, interleaved
from throughput import CYCLE, speed
from trainings import Job

from fleet.agent.run_folder import RunFolder, read_json

PLAYERS = {"cheap": "", "heavy": "--step-cpu-ms 20", "waiting": "--step-wait-ms 20"}
COUNTS = {"cheap": [1, 2, 4, 8], "heavy": [2, 3, 4, 8], "waiting": [4, 8, 12, 16]}


def sweep(scratch: Path) -> Iterator[Figure]:
    job = Job(scratch, CYCLE // 4)

    def measure(count: int, player: str) -> float:
        return speed(job.fleet(f"--num-envs={count}", "--no-graphics", player=player), 2 * CYCLE)

    for kind, player in PLAYERS.items():
        # An argument that the player ignores, so that no earlier measurement is remembered.
        fresh = f"{player} -sweep {os.getpid()}"
        with job.fleet("--num-envs=auto", "--no-graphics", player=fresh) as training:
            training.reach(1)
            record = read_json(RunFolder(scratch / "results" / training.run_id).record)
        chosen = record["plan"]["num_envs"]
        counts = sorted({chosen, *COUNTS[kind]})
        found = interleaved({str(it): partial(measure, it, player) for it in counts}, rounds=2)
        best = max(map(statistics.median, found.values()))
        shares = [it / best for it in found[str(chosen)]]
        yield Figure(
            f"auto_{kind}", shares, at_least=0.9, beside={"chosen": chosen, "speeds": found}
        )
