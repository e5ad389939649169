import json

import pytest

from tests.support.containers import assert_nothing_left, containers_of, in_trainer, kill_trainer
from tests.support.project import ENDLESS, wait_until
from tests.support.webhook import SECRET, webhook

LONG = pytest.mark.long
SELF_PLAY = {"save_steps": 200, "team_change": 600, "swap_steps": 200, "window": 4}
OFTEN = ("--checkpoint-every", "2", "--detach")


def saved_state(run):
    return json.loads((run.path / "fleet/resume/state.json").read_text())


def wait_for_checkpoint(run, step):
    wait_until(lambda: run.record.get("checkpoint", {}).get("BallBalance", 0) > step, "it saves")


def with_lessons(project, release):
    """Gravity goes from 4 to 7, and no episode after a resume could bring it there again soon."""
    if release == "0.16.1":
        (project.path / "lessons.yaml").write_text(
            "BallBalance: {measure: reward, thresholds: [-9], min_lesson_length: 30,"
            " signal_smoothing: false, parameters: {gravity: [4.0, 7.0]}}"
        )
        return ["--curriculum", "lessons.yaml"]
    goal = {
        "measure": "reward",
        "behavior": "BallBalance",
        "threshold": -9,
        "min_lesson_length": 30,
    }
    lessons = [{"name": "a", "value": 4, "completion_criteria": goal}, {"name": "b", "value": 7}]
    parameters = {"gravity": {"curriculum": lessons}}
    project.write_config(project.config() | {"environment_parameters": parameters})
    return []


@pytest.mark.parametrize(
    "release", ["1.1.0", *(pytest.param(it, marks=LONG) for it in ["0.16.1", "0.28.0"])]
)
def test_killed_trainer_resumes_with_its_lesson_elo_and_opponents(engine, project, release):
    project.sample(release, steps=200, self_play=SELF_PLAY)
    project.train("first", player="--teams 2")
    old = release == "0.16.1"
    start = "results/first/" + ("models/first/BallBalance" if old else "BallBalance/checkpoint.pt")
    project.sample(release, steps=ENDLESS, self_play=SELF_PLAY, init_path=start, keep_checkpoints=1)
    lessons = with_lessons(project, release)
    project.train("duel", *OFTEN, *lessons, "--num-envs", "2", "--seed", "1", player="--teams 2")
    run = project.run("duel")
    wait_for_checkpoint(run, 2000)
    assert "gravity = 7" in run.player_log(0, 0)

    # Its successor must also do without one of its wardens.
    containers_of(engine, run)["env-0"].remove(force=True, v=True)
    kill_trainer(engine, run)
    assert run.wait_for("trainer_lost")["text"] == "was killed by SIGKILL"
    before = saved_state(run)["behaviors"]["BallBalance"]
    resumed = run.wait_for("training_resumed")
    assert (resumed["step"], resumed["lost"]) == (before["step"], [])
    wait_for_checkpoint(run, before["step"])
    project.fleet("stop", "duel")

    assert "gravity = 7" in run.player_log(1, 1) and "gravity = 4" not in run.player_log(1, 1)
    assert len({event["seed"] for event in run.events("player_starting")}) == 3
    assert set(before["self_play"]["elos"]) != {1200}
    history = [json.loads(it) for it in (run.path / "fleet/history.jsonl").read_text().splitlines()]
    assert all(line["elo"] != 1200 for line in history if line["time"] > resumed["time"])
    assert_nothing_left(engine, run)


@LONG
def test_trainer_killed_before_its_first_checkpoint_ignores_an_earlier_trainings(engine, project):
    project.sample(steps=3000)
    project.train("again")
    project.sample(steps=ENDLESS)
    project.train("again", "--force", "--detach", "--trainer-restarts", "1")
    run = project.run("again")
    run.wait_for("player_running", 2)
    kill_trainer(engine, run)
    assert run.wait_for("training_resumed")["step"] == 0
    kill_trainer(engine, run)
    status = project.json("attach", "again", expect=1)
    assert "has now died 2 times since its last checkpoint" in status["cause"]
    assert "--trainer-restarts" in status["fix"]


@LONG
@pytest.mark.parametrize("saves_buffer", [True, False])
def test_threaded_sac_survives_a_killed_worker_and_says_what_it_lost(engine, project, saves_buffer):
    project.sample(steps=ENDLESS, trainer_type="sac", threaded=True)
    config = project.config()
    more = {"save_replay_buffer": saves_buffer, "steps_per_update": 20}
    config["behaviors"]["BallBalance"]["hyperparameters"] |= more
    project.write_config(config)
    project.train("sac", *OFTEN, "--num-envs", "2")
    run = project.run("sac")
    wait_for_checkpoint(run, 500)
    kill_trainer(engine, run, nth=2)
    assert run.wait_for("trainer_lost")["text"] == "lost a worker process"
    resumed = run.wait_for("training_resumed")
    assert resumed["lost"] == ([] if saves_buffer else ["its replay buffer"])
    wait_for_checkpoint(run, resumed["step"])
    assert project.json("stop", "sac")["state"] == "stopped"
    assert (run.path / "BallBalance/last_replay_buffer.hdf5").is_file() == saves_buffer


@LONG
def test_clock_evicts_none_of_the_users_checkpoints(engine, project):
    project.sample(steps=4500, checkpoint_interval=1000, keep_checkpoints=5)
    project.train("clock", "--checkpoint-every", "0.2", player="--step-wait-ms 10")
    run = project.run("clock")
    steps = sorted(int(path.stem.split("-")[1]) for path in run.path.glob("*/BallBalance-*.pt"))
    assert [round(step, -3) for step in steps[:4]] == [1000, 2000, 3000, 4000] and len(steps) == 5
    assert len(run.events("checkpoint_saved")) > 10


def test_nan_is_not_retried_and_the_webhook_hears_of_it_in_secret(engine, project):
    project.sample(steps=ENDLESS)
    with webhook(500) as (url, posts):
        done = project.train("nan", "--notify", url, player="--fault nan", expect=1)
    run = project.run("nan")
    assert len(run.events("trainer_started")) == 1
    assert len(posts) == 2 and len(run.events("notice_sent")) == 1
    assert (posts[1]["path"], posts[1]["state"]) == (f"/{SECRET}", "failed")
    assert "NaN" in posts[1]["cause"] and "NaN" in posts[1]["text"]
    assert "NaN" in (run.path / "fleet/report.html").read_text()
    kept = [path for top in (run.path, project.state) for path in top.rglob("*") if path.is_file()]
    assert not any(SECRET.encode() in path.read_bytes() for path in kept)
    assert SECRET not in done.stderr
    assert_nothing_left(engine, run)


@LONG
def test_model_that_turns_to_nan_does_not_replace_the_last_checkpoint(engine, project):
    project.sample()
    project.train("sound")
    run = project.run("sound")
    before = (run.path / "BallBalance/checkpoint.pt").read_bytes()
    config = project.config()
    config["behaviors"]["BallBalance"] |= {"max_steps": ENDLESS}
    config["behaviors"]["BallBalance"]["reward_signals"] = {"extrinsic": {"strength": float("inf")}}
    project.write_config(config)
    project.train("sound", "--resume", expect=1)
    assert "NaN" in run.events("checkpoint_failed")[0]["text"] and not run.events("trainer_lost")
    assert (run.path / "BallBalance/checkpoint.pt").read_bytes() == before


@LONG
def test_killed_container_is_started_again_and_docker_stop_saves_for_good(engine, project):
    project.sample(steps=ENDLESS)
    with webhook() as (url, posts):
        project.train("boxed", *OFTEN, FLEET_NOTIFY=url)
        run = project.run("boxed")
        wait_for_checkpoint(run, 500)
        trainer = containers_of(engine, run)["trainer"]
        trainer.kill()
        assert "has been started again" in project.fleet("status", "boxed").stderr
        assert run.wait_for("training_resumed")["step"] > 500
        run.wait_for_steps()
        trainer.stop()
        assert trainer.wait()["StatusCode"] == 0
        wait_until(lambda: not containers_of(engine, run, stopped_too=False), "all have exited")
        assert project.json("status", "boxed")["state"] == "stopped"
    assert [post["state"] for post in posts] == ["stopped"]
    saved = "torch.load('results/boxed/BallBalance/checkpoint.pt')"
    step = f"import torch; print(*{saved}['global_step'].values())"
    assert f"[{run.step}]" in in_trainer(engine, project, run, step)
    assert (run.path / "BallBalance.onnx").is_file()
