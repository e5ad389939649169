"""A model is replaced only by a later, whole, finite model of the same run."""

import pytest

from tests.support.models import change_settings, digests, models
from tests.support.project import ENDLESS, wait_until

LONG = pytest.mark.long
OLDER = [pytest.param(it, marks=LONG) for it in ["0.16.1", "0.21.1", "0.22.0", "0.28.0"]]
RELEASES = ["1.1.0", *OLDER]


def trained(project, release="1.1.0"):
    project.sample(release)
    change_settings(project, hidden_units=16)
    project.train("ball")
    return project.run("ball")


@pytest.mark.parametrize("release", RELEASES)
def test_resume_with_another_network_is_refused_unless_allowed(engine, project, release):
    run = trained(project, release)
    before, step = digests(run.path, leaving_out=["fleet/"]), run.step
    history = (run.path / "fleet/history.jsonl").read_bytes()
    change_settings(project, hidden_units=8, max_steps=1200)

    status = project.json(*project.train_words("ball", "--resume"), expect=2)
    assert "its network (hidden_units was 16, and is 8) changed" in status["cause"]
    assert (status["state"], status["diagnosis"]["cause"]) == ("refused", "checkpoint-mismatch")
    assert status["behaviors"][0]["step"] == step
    assert digests(run.path, leaving_out=["fleet/"]) == before
    assert (run.path / "fleet/history.jsonl").read_bytes() == history

    old = models(run.path)
    assert "fleet/previous" in project.train("ball", "--resume", "--allow-mismatch").stderr
    assert models(run.path / "fleet/previous") == old != models(run.path)
    assert run.step >= 1200 and run.events("training_resumed")[-1]["step"] == step


@LONG
@pytest.mark.parametrize("release", RELEASES)
def test_other_observations_or_actions_are_named(engine, project, release):
    run = trained(project, release)
    before = models(run.path)
    for player, change in [
        ("--more-observations 3", "its observations (6 inputs then, 9 now) changed"),
        ("--discrete", "its actions changed"),
    ]:
        assert change in project.train("ball", "--resume", player=player, expect=2).stderr
    assert models(run.path) == before


@LONG
@pytest.mark.parametrize("release", RELEASES)
def test_new_curiosity_is_listed_as_lost_and_trains(engine, project, release):
    run = trained(project, release)
    signal = {"strength": 0.1, "gamma": 0.99}
    signals = {"extrinsic": signal, "curiosity": signal | {"encoding_size": 64}}
    change_settings(project, reward_signals=signals, max_steps=1200)
    step = run.step
    project.train("ball", "--resume")
    (resumed,) = run.events("training_resumed")
    assert resumed["step"] == step and "its curiosity module" in resumed["lost"]
    assert run.step >= 1200 and not (run.path / "fleet/previous").exists()


@LONG
def test_damaged_or_missing_checkpoint_costs_no_model(engine, project):
    run = trained(project)
    checkpoint = run.path / "BallBalance/checkpoint.pt"
    checkpoint.write_bytes(checkpoint.read_bytes()[:1000])
    before = models(run.path)
    project.train("ball", "--resume", expect=1)
    assert models(run.path) == before


@pytest.mark.parametrize("release", ["1.1.0", OLDER[0]])
def test_force_sets_the_models_aside_and_never_offers_them(engine, project, release):
    run = trained(project, release)
    old = models(run.path)
    (run.path / "notes.txt").write_text("mine")
    change_settings(project, max_steps=ENDLESS)
    for _ in range(2):  # The second time, there is nothing to displace them with.
        started = project.train("ball", "--force", "--detach", player="--start-delay 99")
        assert project.json("stop", "--kill", "ball")["models"] == []
        assert models(run.path / "fleet/previous") == old and not models(run.path)
    assert "fleet/previous" not in started.stderr and len(run.events("models_set_aside")) == 1
    assert "no checkpoint" in project.train("ball", "--resume", expect=2).stderr
    assert (run.path / "notes.txt").read_text() == "mine"


@LONG
@pytest.mark.parametrize("release", RELEASES)
def test_model_that_diverges_replaces_none(engine, project, release):
    run = trained(project, release)
    before = models(run.path)
    change_settings(project, learning_rate=1e30, max_steps=3000)
    status = project.json(*project.train_words("ball", "--resume"), expect=1)
    assert status["diagnosis"]["cause"] == "policy-nan"
    assert models(run.path) == before


@pytest.mark.parametrize("release", ["1.1.0", OLDER[0]])
def test_inference_leaves_the_training_as_it_was(engine, project, release):
    run = trained(project, release)
    before, trained_status = digests(run.path), project.json("status", "ball")
    project.train("ball", "--resume", "--inference", "--detach")
    playing = project.run("ball/fleet/inference")
    wait_until(lambda: playing.step > run.step + 1000, "it plays on from the checkpoint")

    status = project.json("status", "ball")
    assert (status["state"], status["inference"]) == ("running", True)
    assert status["behaviors"][0]["eta_seconds"] is None
    assert "Resuming" in project.fleet("logs", "ball").stdout
    assert "still running" in project.train("ball", "--resume", expect=2).stderr
    assert "saving" not in project.fleet("stop", "ball").stderr.lower()
    assert digests(run.path, leaving_out=["fleet/inference/"]) == before
    assert project.json("status", "ball") == trained_status

    assert "raise max_steps" in project.train("ball", "--resume").stderr
    assert not playing.path.exists()
    if release == "1.1.0":
        assert models(run.path) == {name: before[name] for name in models(run.path)}


@LONG
def test_inference_without_a_model_warns_and_saves_none(engine, project):
    project.sample(checkpoint_interval=100)
    assert "no model to play" in project.train("blank", "--inference", "--detach").stderr
    run = project.run("blank")
    run.wait_for_steps()
    stopped = project.fleet("stop", "blank").stderr
    assert "saving" not in stopped.lower() and "--resume" not in stopped
    assert not models(run.path)


@LONG
def test_player_gets_time_to_quit_and_a_killed_one_is_reported(engine, project):
    project.sample()
    timers = "files/build/BallBalance_Data/ML-Agents/Timers/BallBalance_timers.json"
    project.train("slow", player="--quit-delay 25")
    assert (project.run("slow").attempt(0, 0) / timers).is_file()
    hurried = project.train("cut", "--quit-timeout", "1", player="--quit-delay 25")
    assert "had not quit after 1 s" in hurried.stderr and "--quit-timeout" in hurried.stderr
    assert project.run("cut").exit(0, 0)["killed_while_quitting"]
