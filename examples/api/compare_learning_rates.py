"""Trains with two learning rates at once, and names the better model.

Usage: python compare_learning_rates.py CONFIG BUILD
"""

import sys
import tempfile
from pathlib import Path

import yaml

from fleet import api


def spec_with(learning_rate: float, config: str, build: str, folder: Path) -> api.RunSpec:
    settings = yaml.safe_load(Path(config).read_bytes())
    for behavior in settings["behaviors"].values():
        behavior.setdefault("hyperparameters", {})["learning_rate"] = learning_rate
    path = folder / f"{learning_rate}.yaml"
    path.write_text(yaml.safe_dump(settings))
    return api.RunSpec(
        path, env=build, run_id=f"rate-{learning_rate}", num_envs=2, no_graphics=True
    )


def main(config: str, build: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        specs = [spec_with(rate, config, build, Path(folder)) for rate in (0.0003, 0.003)]
        runs = api.start_many(specs, progress=print)

    rewards = {}
    for run in runs:
        status = run.wait()
        if status.state != "finished":
            print(f"{run.run_id}: {status.state}. {status.cause or ''}")
        elif (reward := status.behaviors[0].reward) is not None:
            print(f"{run.run_id}: reward {reward:.2f} after {status.behaviors[0].step:,} steps")
            rewards[status.models[0]] = reward
    print("Best:", max(rewards, key=rewards.__getitem__, default="none"))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except api.FleetError as error:
        sys.exit(str(error))
