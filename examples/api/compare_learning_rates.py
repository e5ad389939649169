"""Trains with two learning rates at once, and names the better model.

Usage: python compare_learning_rates.py CONFIG BUILD
"""

import sys

from fleet import api


def main(config: str, build: str) -> None:
    specs = [
        api.RunSpec(
            config,
            env=build,
            run_id=f"rate-{rate}",
            num_envs=2,
            no_graphics=True,
            set={"learning_rate": rate},
        )
        for rate in (0.0003, 0.003)
    ]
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
