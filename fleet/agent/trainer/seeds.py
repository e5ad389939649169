"""Gives every player of a run its own seed."""

from __future__ import annotations

from fleet.agent.job import SEED_BLOCK, Job

# A prime far above any number of environments.
_STRIDE = 1_000_003


def player_seed(job: Job, env: int, stock_seed: int, earlier_players: int) -> int:
    """A restarted player gets a new seed, or it would repeat the same episodes and crash."""
    if job.first_player_seed is not None:
        return job.first_player_seed + (env + earlier_players * job.num_envs) % SEED_BLOCK
    return (stock_seed + earlier_players * _STRIDE) % 2**31 if earlier_players else stock_seed
