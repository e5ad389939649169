import random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.common.errors import InputError
from fleet.plan.capacity import in_proportion, runs_that_fit
from fleet.request.assignments import read_assignments
from fleet.request.combinations import as_lists, combinations
from fleet.runs.names import checked_run_id
from fleet.runs.tickets import Ticket, runner_lock
from fleet.settings.table import Settings


def test_runs_have_readable_names_and_each_seed_covers_all_settings_first():
    found = combinations({"learning_rate": "1e-4, 3e-4", "max_steps": "500"}, [1, 2])
    assert [it.name for it in found] == [
        f"learning_rate-{rate}_seed-{seed}" for seed in (1, 2) for rate in ("1e-4", "3e-4")
    ]
    assert found[1].changes == {"learning_rate": "3e-4", "max_steps": "500"}


def test_lists_of_the_api_are_values_to_try():
    changes = read_assignments(as_lists({"a.x": [1e-4, "3e-4"], "b.x": [[1, 2], [3]], "c": 7}))
    found = combinations(changes, [])
    assert found[0].changes == {"a.x": "0.0001", "b.x": "[1, 2]", "c": "7"}
    assert [it.name for it in found[:2]] == ["a.x-0.0001_b.x--1-2", "a.x-0.0001_b.x--3"]


@given(st.lists(st.text(min_size=1, max_size=200), min_size=1, max_size=4, unique=True))
def test_any_values_give_distinct_folders_or_a_refusal(values):
    try:
        names = [it.name for it in combinations({"key": ",".join(values)}, [])]
    except InputError:
        return
    assert len({checked_run_id(it).lower() for it in names}) == len(names)
    assert not [it for it in names if "/" in it or it.endswith(".")]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--set", "learning_rate=1e-4,fast"], "--set learning_rate"),
        (["--set", "learnin_rate=1e-4,3e-4"], "learning_rate"),
        (["--set", "hidden_units=8,8"], "twice"),
        (["--set", "hidden_units=8,,16"], "not valid YAML"),
        (["--set", f"beta={','.join(map(str, range(251)))}", "--seeds", "1,2"], "502 runs"),
        ([], "varies nothing"),
        (["--seeds", "1,2", "--seed", "3"], "conflict"),
        (["--seeds", "1,2", "--at-once", "0"], "--at-once cannot be"),
        (["--seeds", "1,2", "--num-envs", "auto"], "Give a number"),
        (["--seeds", "1,2", "--inference"], "fleet eval"),
    ],
)
def test_bad_sweep_is_refused_before_anything_is_made(fleet, project, words, said):
    code, _, err = fleet("sweep", "trainer.yaml", "--env", "build", "--run-id", "g", *words)
    assert code == 2 and said in err
    assert not (project.path / "results").exists()


@pytest.mark.parametrize(
    ("cpus", "gigabytes", "gpus", "fitting"),
    [(2, 64, 0, 1), (64, 256, 0, 21), (64, 8, 0, 4), (64, 256, 2, 8)],
)
def test_as_many_go_at_once_as_fit(cpus, gigabytes, gpus, fitting):
    plan = SimpleNamespace(
        settings=Settings(),
        host=SimpleNamespace(cpus=cpus, memory=gigabytes * 10**9),
        share=SimpleNamespace(wardens=range(4)),
        trainer_gpus=list(range(gpus)),
    )
    assert runs_that_fit(plan) == fitting


def test_hosts_take_runs_in_proportion():
    numbers = random.Random(1)
    for _ in range(50):
        weights, times = [numbers.randint(1, 9) for _ in range(3)], numbers.randint(1, 5)
        dealt = in_proportion(sum(weights) * times, weights)
        assert [dealt.count(it) for it in range(3)] == [it * times for it in weights]


def test_run_is_queued_only_while_its_runner_lives(fleet, project):
    queue = project.state / "queue"
    queue.mkdir()
    for name in ("g/seed-10", "g/seed-2"):
        Ticket(name, str(project.run(name).path), str(queue), "docker", "image", []).save()
    with runner_lock(queue):
        assert "g: 2 queued" in fleet("status", "g")[1]
        assert fleet("stop", "g/seed-10")[0] == 0
        assert "still running" in fleet("rm", "g")[2]
    listed = fleet("status", "g")[1]
    assert "g: 2 stopped" in listed and listed.index("seed-2") < listed.index("seed-10")
    assert "before its turn" in fleet("status", "g/seed-10")[1]
    assert "machine restarts" in fleet("status", "g/seed-2")[1]
    assert "group of runs" in fleet("export", "g", "--to", "Assets")[2]
    assert fleet("rm", "g")[0] == 0 and fleet("status", "g")[0] == 2
