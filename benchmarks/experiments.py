"""How quickly a large sweep can be looked at, and what keeping the best model costs."""

import json
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import yaml
from results import Figure
from trainings import FLEET, Job

from fleet.agent.run_folder import RunFolder, write_json
from fleet.runs.entries import entry_of
from fleet.sample.build import CONFIG

RUNS, SEEDS = 200, 4


def large_sweep(scratch: Path) -> Iterator[Figure]:
    """Four runs train. For the second pair of figures, the rest are copies of the first."""
    job = Job(scratch, 100)
    job.behavior["max_steps"] = 200
    (scratch / CONFIG).write_text(yaml.safe_dump(job.config))
    values = ",".join(str(8 + it) for it in range(RUNS // SEEDS))
    words = ["--set", f"hidden_units={values}", "--seeds", ",".join(map(str, range(SEEDS)))]
    job.command(
        "sweep", CONFIG, "--env=build", "--no-graphics", "--run-id=many", "--detach", *words
    )
    try:
        yield from _looks(job, "queued")
        while [it["state"] for it in _statuses(job)].count("finished") < 4:
            time.sleep(1)
        job.command("stop", "many", "--kill")
        _fill_with_copies(_statuses(job))
        yield from _looks(job, "ended")
    finally:
        subprocess.run([*FLEET, "rm", "--force", "many"], cwd=scratch, capture_output=True)


def keeping_best(scratch: Path) -> Iterator[Figure]:
    """While the reward still rises, when the best model changes most often."""
    job = Job(scratch, 10_000)
    with job.fleet("--num-envs=4", "--no-graphics") as training:
        training.reach(150_000)
        progress = json.loads(RunFolder(scratch / "results" / training.run_id).progress.read_text())
    share = 100 * progress["keeping_best_seconds"] / progress["pace"]["seconds"]
    yield Figure("keeping_best_percent", [share], at_most=2)


def _statuses(job: Job) -> list[dict[str, str]]:
    return list(json.loads(job.command("status", "many", "--json")))


def _looks(job: Job, when: str) -> Iterator[Figure]:
    for verb in ("status", "compare"):
        seconds = []
        for _ in range(3):
            began = time.monotonic()
            job.command(verb, "many")
            seconds.append(time.monotonic() - began)
        yield Figure(f"{verb}_{when}_s", seconds, at_most=3)


def _fill_with_copies(statuses: list[dict[str, str]]) -> None:
    first = Path(statuses[0]["folder"])
    entry, record = entry_of(first), RunFolder(first).read_record()
    assert entry and len(statuses) == RUNS
    for number, status in enumerate(statuses):
        if not (folder := Path(status["folder"])).exists():
            shutil.copytree(first, folder)
            config = record["plan"]["config"] + f"environment_parameters: {{a: {number // SEEDS}}}"
            plan = record["plan"] | {"config": config}
            write_json(
                RunFolder(folder).record, record | {"run_id": status["run_id"], "plan": plan}
            )
            replace(entry, run_id=status["run_id"], folder=str(folder)).save()
