import itertools
import json
import math
import time

import pytest
import yaml

from tests.support.compose import compose_up
from tests.support.containers import assert_nothing_left, container_of_env, send_signal
from tests.support.project import ENDLESS, REPOSITORY, wait_until

LONG = pytest.mark.long
RELEASES = ["1.1.0", *(pytest.param(it, marks=LONG) for it in ["0.16.1", "0.28.0", "0.30.0"])]
SELF_PLAY = {"save_steps": 200, "team_change": 400, "swap_steps": 200}
LSTM = {"hidden_units": 32, "num_layers": 1, "memory": {"sequence_length": 8, "memory_size": 16}}


@pytest.mark.parametrize("release", RELEASES)
def test_every_loss_of_a_player_leaves_the_healthy_one_alone(engine, project, release):
    project.sample(release, steps=ENDLESS)
    words = ("--num-envs", "2", "--spares", "1", "--hang-timeout", "8", "--time-scale", "3")
    project.train("rough", *words, "--detach", player="--staggered --step-wait-ms 5")
    run = project.run("rough")
    run.wait_for_steps()
    # The first environment, since old releases turn to its worker in every loop.
    for attempt, fault in enumerate(["SEGV", "KILL", "STOP", "SEGV"]):
        send_signal(container_of_env(engine, run, 0), fault)
        run.wait_for("player_running", env=0, attempt=attempt + 1)
        run.wait_for("evidence_kept", env=0, attempt=attempt)
    wait_until(lambda: run.progress["spares"] == 1, "a spare is ready")
    container_of_env(engine, run, 0).remove(force=True, v=True)
    run.wait_for("player_running", env=0, attempt=5)
    container_of_env(engine, run, 0).remove(force=True, v=True)
    wait_until(lambda: run.progress["envs"][0]["state"] == "lost", "the loss shows")
    run.wait_for_steps()
    assert project.json("stop", "rough")["state"] == "stopped"

    reasons = [run.exit(0, attempt)["reason"] for attempt in range(6)]
    assert reasons == ["crashed", "killed", "hung", "crashed", "lost", "lost"]
    assert "Full thread dump" in (run.attempt(0, 2) / "output.log").read_text()
    assert run.exit(0, 2)["core"]
    assert run.player_log(1, 0).count("Reset at step") == 1
    assert len({event["seed"] for event in run.events("player_starting")}) == 7
    assert "time scale = 3" in run.player_log(0, 5)
    assert_nothing_left(engine, run)


@pytest.mark.parametrize("release", [pytest.param(it, marks=LONG) for it in ["1.1.0", "0.16.1"]])
def test_team_swaps_and_the_stop_wait_for_no_missing_or_frozen_player(engine, project, release):
    project.sample(release, steps=ENDLESS, self_play=SELF_PLAY)
    words = ("--num-envs", "3", "--hang-timeout", "1h", "--detach")
    project.train("duel", *words, player="--teams 2 --step-wait-ms 5")
    run = project.run("duel")
    run.wait_for_steps()

    def wait_for_resets(env):
        before = run.player_log(env, 0).count("Reset at step")
        wait_until(lambda: run.player_log(env, 0).count("Reset at step") > before + 2, "teams swap")

    send_signal(container_of_env(engine, run, 0), "STOP")
    container_of_env(engine, run, 1).remove(force=True, v=True)
    wait_for_resets(2)
    send_signal(container_of_env(engine, run, 0), "CONT")
    wait_for_resets(0)
    send_signal(container_of_env(engine, run, 0), "STOP")
    assert project.json("stop", "duel")["state"] == "stopped"
    assert [event["env"] for event in run.events("player_lost")] == [1]
    assert "ERROR" not in run.log


@LONG
def test_lesson_that_changes_while_a_player_is_missing_reaches_its_successor(engine, project):
    project.sample(steps=ENDLESS)
    goal = {"measure": "progress", "behavior": "BallBalance", "threshold": 3000 / ENDLESS}
    first = {"name": "a", "value": 4, "completion_criteria": goal | {"require_reset": True}}
    mass = {"sampler_type": "uniform", "sampler_parameters": {"min_value": 2, "max_value": 2}}
    parameters = {"gravity": {"curriculum": [first, {"name": "b", "value": 7}]}, "mass": mass}
    project.write_config(project.config() | {"environment_parameters": parameters})
    player = "--start-delay 10 --fault exit --fault-step 5 --fault-seed 2"
    project.train("school", "--detach", "--num-envs", "2", "--seed", "1", player=player)
    run = project.run("school")
    run.wait_for("player_running", env=1, attempt=1)
    wait_until(lambda: "gravity = 7" in run.player_log(1, 1), "the lesson arrives")
    project.fleet("stop", "school")
    assert (run.exit(1, 0)["reason"], run.exit(1, 0)["exit_code"]) == ("exited", 1)
    assert "mass = 2" in run.player_log(1, 1)


def follows(before, after):
    """The ball has moved by its new speed, which no first sight of another episode would fit."""
    return all(
        math.isclose(after[axis], before[axis] + 0.1 * after[axis + 2], abs_tol=1e-4)
        for axis in (2, 3)
    )


@pytest.mark.parametrize(
    ("changes", "player"),
    [
        pytest.param({"network_settings": LSTM}, "--staggered", id="lstm"),
        pytest.param(
            {"self_play": SELF_PLAY | {"team_change": ENDLESS}},
            "--teams 2 --discrete --staggered",
            id="self-play",
            marks=LONG,
        ),
        pytest.param({"trainer_type": "poca"}, "--groups --staggered", id="poca", marks=LONG),
        pytest.param({"trainer_type": "sac"}, "", id="sac", marks=LONG),
    ],
)
def test_lost_episodes_end_as_interrupted_and_are_never_spliced(engine, project, changes, player):
    project.sample(steps=1500, **changes)
    job = ("trainer.yaml", "--env", "build", "--no-graphics", "--num-envs", "2", "--crash-limit=0")
    project.fleet("build", *job)
    faults = f"--fault exit --fault-step {50 if 'staggered' in player else 17} {player}"
    project.fleet("render", "--out", "out", *job, "--env-args", *faults.split())
    path = project.path / "out/compose.yaml"
    compose = yaml.safe_load(path.read_text())
    compose["services"]["trainer"]["volumes"].append(f"{REPOSITORY}/tests/players/spy:/spy:ro")
    compose["services"]["trainer"]["environment"] = {"PYTHONPATH": "/spy"}
    path.write_text(yaml.safe_dump(compose))
    run = compose_up(project, "ppo")

    assert run.record["state"] == "finished" and len(run.events("player_lost")) >= 4
    lines = [json.loads(it) for it in (run.path / "trajectories.jsonl").read_text().splitlines()]
    assert sum(line["interrupted"] for line in lines) >= 10 * len(run.events("player_lost")) / 2
    unfinished = {}
    for line in lines:
        seen, earlier = line["seen"], unfinished.pop(line["agent"], None)
        if line["interrupted"]:  # No episode here lasts long enough to time out.
            assert line["done"] and line["last_reward"] == 0 and seen.pop() == seen[-1]
        assert all(itertools.starmap(follows, itertools.pairwise(seen)))
        if earlier:
            assert seen[0] == earlier
        else:
            assert seen[0][4:] == [0, 0] and not line["remembers"]
        if not line["done"]:
            unfinished[line["agent"]] = seen[-1]
    assert any(line["mates"] for line in lines) == ("--groups" in player)


@LONG
def test_long_update_and_a_paused_container_are_no_hang(engine, project):
    project.sample(steps=ENDLESS)
    config = project.config()
    config["behaviors"]["BallBalance"]["hyperparameters"]["num_epoch"] = 400
    project.write_config(config)
    project.train("slow", "--hang-timeout", "3", "--detach", player="--log-waits 4")
    run = project.run("slow")
    run.wait_for("player_running")
    wait_until(lambda: run.player_log(0, 0).count("Waited") >= 1, "an update outlasts the timeout")
    container = container_of_env(engine, run, 0)
    container.pause()
    time.sleep(10)
    container.unpause()
    run.wait_for_steps()
    assert run.events("player_lost") == []


@LONG
def test_crash_storm_trips_its_limit_after_backing_off(engine, project):
    project.sample(steps=ENDLESS)
    player = "--fault abort --fault-step 5"
    status = project.json(
        *project.train_words("storm", "--crash-limit", "5", player=player), expect=1
    )
    assert "5 of its players in a row were lost within 10 s (--crash-limit)" in status["cause"]
    assert [(it["count"], it["cores"], it["fault"]) for it in status["crashes"]] == [
        (5, 3, "SIGABRT")
    ]


@LONG
def test_build_that_is_slow_to_fail_gets_one_deadline_in_all(engine, project):
    project.sample()
    player = "--start-delay 11 --fault exit --fault-step 0"
    shown = project.train("slow", "--start-timeout", "20", player=player, expect=1).stderr
    assert "exited with code 1" in shown and "Injecting the fault" in shown
    assert len(project.run("slow").events("player_starting")) == 1


@LONG
def test_player_that_runs_out_of_memory_is_replaced(engine, project):
    project.sample(steps=3000)
    leak = "--fault leak --fault-step 20 --fault-seed 1"
    project.train("leak", "--env-memory", "200m", "--seed", "1", player=leak)
    run = project.run("leak")
    assert [run.exit(0, attempt)["reason"] for attempt in (0, 1)] == ["out_of_memory", "closed"]
