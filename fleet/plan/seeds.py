"""Gives each run of --seeds its own player seeds and its own GPU. No I/O."""

from dataclasses import replace

from fleet.agent.job import SEED_BLOCK
from fleet.plan.plan import Plan


def for_seed(plan: Plan, seed: int, turn: int) -> Plan:
    """mlagents-learn adds an environment's number to the seed, so seeds 1 and 2 would overlap."""
    gpus = plan.trainer_gpus and [plan.trainer_gpus[turn % len(plan.trainer_gpus)]]
    return replace(plan, trainer_gpus=gpus, first_player_seed=seed * SEED_BLOCK)
