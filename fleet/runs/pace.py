"""From the measured costs of a step: what limits a run, and how many environments suit it."""

from collections.abc import Mapping
from dataclasses import dataclass

# In milliseconds for one step of one player, as fleet/agent/trainer/pace.py gives them.
Pace = Mapping[str, float]

_LEAST_SECONDS = 3
_BUSY = 0.75
# Stop adding environments at this share of the best speed: more would only cost memory.
_GOOD_ENOUGH = 0.97
# How sharply the speed levels off at its limit. Steps vary, so they queue a little before it.
_KNEE = 3


@dataclass(frozen=True)
class Limit:
    # trainer, players or link.
    by: str
    cause: str
    fix: str


def limit_of(pace: Pace | None, local_cpus: int | None) -> Limit | None:
    """`local_cpus` is given where the players share the trainer's host."""
    if not pace or pace["seconds"] < _LEAST_SECONDS:
        return None
    working = pace["trainer_ms"] + pace["update_ms"]
    step = working + pace["waiting_ms"]
    share = f"{working / step:.0%} of the time"
    cpu = pace["trainer_cpu_ms"] + pace["worker_ms"] + pace["player_cpu_ms"]
    # Players run only between updates.
    is_crowded = local_cpus and cpu - pace["update_ms"] > _BUSY * local_cpus * (
        step - pace["update_ms"]
    )
    if is_crowded and pace["player_cpu_ms"] > pace["trainer_ms"]:
        cause = f"they fill the {local_cpus} CPUs, with {pace['player_cpu_ms']:.1f} ms a step each"
        return Limit("players", cause, "Add a host or make the scene cheaper, not --num-envs.")
    if pace["trainer_ms"] > _BUSY * (step - pace["update_ms"]) or pace["update_ms"] > _BUSY * step:
        fix = "A smaller network, fewer epochs or a GPU would help"
        if pace["trainer_ms"] > pace["update_ms"]:
            fix = "More agents in each scene, or a faster CPU, would help"
        return Limit("trainer", f"it works {share}", f"{fix}; more environments would not.")
    if pace["link_ms"] > pace["player_ms"] + pace["worker_ms"]:
        cause = f"a step spends {pace['link_ms']:.1f} ms there, {pace['player_ms']:.1f} in a player"
        return Limit(
            "link", cause, "Raise --num-envs, send smaller observations, or use nearer hosts."
        )
    cause = f"each takes {pace['player_ms']:.1f} ms a step, and the trainer works only {share}"
    return Limit("players", cause, "Raise --num-envs, or give --num-envs auto.")


def best_num_envs(pace: Pace, cpus: float, most: int) -> int:
    """`pace` is of a run with one environment, and `cpus` are those of all hosts."""
    own = pace["trainer_ms"] + pace["worker_ms"] + pace["link_ms"]
    turn = own + pace["player_ms"]
    fastest = max(pace["trainer_ms"], (own + pace["player_cpu_ms"]) / cpus)

    def share_of_best(count: int) -> float:
        step = ((turn / count) ** _KNEE + fastest**_KNEE) ** (1 / _KNEE)
        return float((fastest + pace["update_ms"]) / (step + pace["update_ms"]))

    return next((count for count in range(1, most) if share_of_best(count) >= _GOOD_ENOUGH), most)
