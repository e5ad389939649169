"""What limits a run, and how many environments `auto` takes, from the costs of a step."""

import pytest

from fleet.agent.trainer.pace import Pace
from fleet.runs.pace import best_num_envs, limit_of

CHEAP = {
    "seconds": 10,
    "trainer_ms": 3,
    "update_ms": 2,
    "trainer_cpu_ms": 5,
    "waiting_ms": 0.1,
    "player_ms": 1,
    "player_cpu_ms": 1,
    "link_ms": 0.4,
    "worker_ms": 0.8,
}
WAITING = CHEAP | {"player_ms": 21, "waiting_ms": 22}
HEAVY = WAITING | {"player_cpu_ms": 21}


@pytest.mark.parametrize(
    ("pace", "cpus", "by", "fix"),
    [
        (CHEAP, 2, "trainer", "More agents in each scene"),
        (CHEAP | {"update_ms": 40, "trainer_cpu_ms": 43}, 2, "trainer", "a GPU"),
        (WAITING, 2, "players", "Raise --num-envs"),
        (HEAVY | {"waiting_ms": 10}, 2, "players", "Add a host"),
        (HEAVY | {"waiting_ms": 10}, 16, "players", "Raise --num-envs"),
        (CHEAP | {"link_ms": 30, "waiting_ms": 31}, None, "link", "nearer hosts"),
    ],
)
def test_limit_and_what_would_help(pace, cpus, by, fix):
    limit = limit_of(pace, cpus)
    assert limit.by == by and fix in limit.fix
    assert limit_of(pace | {"seconds": 1}, cpus) is None


def test_count_follows_the_players_cost_the_cpus_and_the_room():
    assert 2 <= best_num_envs(CHEAP, 64, 100) <= 4
    assert 3 <= best_num_envs(HEAVY, 2, 100) <= 5
    assert best_num_envs(HEAVY, 64, 100) == best_num_envs(WAITING, 2, 100) > 8
    assert best_num_envs(WAITING, 2, 6) == 6


def test_trainers_time_is_parted_into_waiting_steps_and_updates(monkeypatch):
    clock, pace = [0.0], Pace(2)
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    for step in range(110):
        clock[0] += 0.503 if step == 50 else 0.003
        began, clock[0] = clock[0], clock[0] + 0.02
        pace.note_step(step % 2, 0.018, 0.001, 0.002, 0.0005)
        pace.note_wait(began)
    expected = {"waiting_ms": 20, "trainer_ms": 2.97, "update_ms": 5.03, "player_ms": 18}
    assert expected.items() <= pace.summary().items()
