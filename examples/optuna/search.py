"""Searches for good settings with Optuna, and stops the trials that fall behind.

Usage: python search.py CONFIG BUILD [--trials 20] [--at-once 2] [--host gpubox]
"""

import argparse
import sys
from contextlib import suppress
from dataclasses import replace

import optuna

from fleet import api


def train(trial: optuna.Trial, spec: api.RunSpec, look_every: int) -> float:
    changes = {
        "learning_rate": trial.suggest_float("learning_rate", 1e-6, 1e-2, log=True),
        "hidden_units": trial.suggest_categorical("hidden_units", [32, 64, 128]),
    }
    own = replace(spec, run_id=f"{spec.run_id}/trial-{trial.number}", set=changes)
    with api.start(own) as run:
        try:
            status = follow(trial, run, look_every)
        finally:
            run.stop()  # Also when it is pruned, or on Ctrl-C. Its model is saved.
    if status.state != "finished" or status.behaviors[0].reward is None:
        raise api.FleetError(
            f"{run.run_id}: {status.state}. {status.cause or ''}", status.fix or ""
        )
    return status.behaviors[0].reward


def follow(trial: optuna.Trial, run: api.Run, look_every: int) -> api.RunStatus:
    """Optuna compares trials at equal steps, so each report is at a multiple of `look_every`."""
    reported = 0
    while True:
        with suppress(api.StillRunning):
            return run.wait(timeout=1)
        for behavior in run.status().behaviors[:1]:
            step = behavior.step // look_every * look_every
            if step > reported and behavior.reward is not None:
                trial.report(behavior.reward, reported := step)
                if trial.should_prune():
                    raise optuna.TrialPruned


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("build")
    parser.add_argument("--run-id", default="search")
    parser.add_argument("--host", default=())
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--at-once", type=int, default=1)
    parser.add_argument(
        "--unpruned", type=int, default=3, help="how many finish before any is pruned"
    )
    parser.add_argument("--look-every", type=int, default=5000, metavar="STEPS")
    parser.add_argument("--seed", type=int, help="of Optuna's choices")
    given = parser.parse_args()

    spec = api.RunSpec(given.config, env=given.build, run_id=given.run_id, host=given.host)
    if not (checked := api.check(spec)).ok:
        sys.exit(f"{checked.findings[0].cause} {checked.findings[0].fix}")
    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=given.seed),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=given.unpruned),
    )
    study.optimize(
        lambda trial: train(trial, spec, given.look_every),
        n_trials=given.trials,
        n_jobs=given.at_once,
        catch=api.FleetError,
    )
    for trial in study.trials:
        print(f"{given.run_id}/trial-{trial.number}: {trial.state.name.lower()}, {trial.params}")
    if any(trial.state == optuna.trial.TrialState.COMPLETE for trial in study.trials):
        print(f"Best: {given.run_id}/trial-{study.best_trial.number}, at {study.best_value:.2f}")


if __name__ == "__main__":
    main()
