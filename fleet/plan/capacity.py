"""Decides how many runs go at once, and on which host each goes. No I/O."""

from collections.abc import Sequence

from fleet.plan.checks import TRAINER_MEMORY, env_memory
from fleet.plan.plan import Plan

_USABLE_MEMORY = 0.8
# A trainer of ML-Agents keeps a card mostly idle, and takes 1 to 2 GB of its memory.
_RUNS_ON_A_GPU = 4


def runs_that_fit(plan: Plan) -> int:
    """At once on the plan's host: a CPU for the trainer and for every two Unity players."""
    settings, host, envs = plan.settings, plan.host, len(plan.share.wardens)
    cpus = (settings.trainer_cpus or 1) + envs * (settings.env_cpus or 0.5)
    memory = (settings.trainer_memory or TRAINER_MEMORY) + envs * env_memory(settings)
    limits = [(host.cpus or 1) / cpus, (host.memory or 8 << 30) * _USABLE_MEMORY / memory]
    limits += [len(plan.trainer_gpus) * _RUNS_ON_A_GPU] if plan.trainer_gpus else []
    return max(1, int(min(limits)))


def in_proportion(total: int, weights: Sequence[int], taken: Sequence[int] = ()) -> list[int]:
    """Deals out `total` things one by one, and returns who gets each. `taken` counts as dealt."""
    counts, takers = list(taken or [0] * len(weights)), []
    for _ in range(total):
        takers.append(min(range(len(weights)), key=lambda it: (counts[it] + 0.5) / weights[it]))
        counts[takers[-1]] += 1
    return takers
