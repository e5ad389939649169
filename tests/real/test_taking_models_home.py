"""The best and the present model: exporting, evaluating, and starting from them."""

import shutil
import subprocess

import pytest

from tests.support.project import ENDLESS, read_json, wait_until

pytestmark = pytest.mark.usefixtures("engine")


def test_run_is_exported_evaluated_and_resumed_by_its_id_alone(project, run_id):
    project.sample(steps=ENDLESS)
    project.train(run_id, "--detach", "--set", "hidden_units=24", player="--agents 3")
    run, assets = project.run(run_id), project.path / "Assets"
    run.wait_for_steps()
    assets.mkdir()
    (assets / "BallBalance.onnx.meta").write_text("guid: 1")

    before = run.step
    (live,) = project.json("export", run_id, "--to", "Assets")["models"]
    assert live["kind"] == "latest" and live["step"] >= before
    assert project.json("status", run_id)["usage"]["memory"] > 50e6
    wait_until(lambda: run.progress["behaviors"][0]["best"], "there is a best model")
    project.fleet("stop", run_id, "--kill")
    assert not list(run.path.glob("*.onnx"))

    assert project.json("export", run_id, "--to", "Assets")["models"] == [live]
    (best,) = project.json("export", run_id, "--best", "--to", "Assets")["models"]
    assert best["step"] == read_json(run.path / "fleet/models.json")["best"]["BallBalance"]["step"]
    exported = {it.name: it.read_bytes() for it in assets.iterdir()}
    assert exported == {
        "BallBalance.onnx": (run.path / "fleet/best/BallBalance.onnx").read_bytes(),
        "BallBalance.onnx.meta": b"guid: 1",
    }

    contents = run.contents()
    result = project.json("eval", run_id, "--best", "--episodes", "7")
    (played,) = result["behaviors"]
    assert (played["name"], played["episodes"], result["model"]) == ("BallBalance", 7, "best")
    assert played["mean_length"] > 1 and played["std_reward"] >= 0
    assert run.contents() == contents
    assert [it["run_id"] for it in project.json("status")] == [run_id]

    project.sample(steps=live["step"] + 300)
    said = project.fleet("train", "--run-id", run_id, "--resume").stderr
    assert f"max_steps: {ENDLESS} -> {live['step'] + 300}" in said and "hidden_units=24" in said
    assert run.record["state"] == "finished"
    assert run.record["plan"]["arguments"][-2:] == ["--agents", "3"]
    assert (run.path / "fleet/report.html").read_text().count("hidden_units: 24") == 2


@pytest.mark.long
@pytest.mark.parametrize("release", ["1.1.0", "0.28.0", "0.21.1", "0.16.1"])
def test_best_model_plays_well_and_starts_another_run(project, run_id, release):
    project.sample(release, steps=30_000)
    project.train(run_id, "--seed", "1", "--stop-at-reward", "5")
    status = project.json("status", run_id)
    assert status["state"] == "finished" and "--stop-at-reward" in status["cause"]
    assert status["behaviors"][0]["step"] < 30_000 and status["models"]

    for words in ([], ["--best"]):
        (played,) = project.json("eval", run_id, "--episodes", "30", *words)["behaviors"]
        assert played["episodes"] == 30 and played["mean_reward"] > 3
    (model,) = project.json("export", run_id, "--to", "Assets")["models"]
    assert (project.path / model["path"]).stat().st_size > 1000

    project.sample(release, steps=2500)
    project.train(f"{run_id}-next", "--initialize-from", f"{run_id}:best")
    assert project.json("status", f"{run_id}-next")["behaviors"][0]["first_reward"] > 2


@pytest.mark.long
def test_lessons_are_shown_and_evaluated(project, run_id):
    project.sample(steps=8000)
    criteria = {"measure": "progress", "behavior": "BallBalance", "threshold": 0.3}
    lessons = [
        {"name": "Easy", "completion_criteria": criteria, "value": 1.0},
        {"name": "Hard", "value": 2.0},
    ]
    project.write_config(
        project.config() | {"environment_parameters": {"gravity": {"curriculum": lessons}}}
    )
    project.train(run_id)

    status = project.json("status", run_id)
    assert status["lessons"] == [{"parameter": "gravity", "number": 1, "name": "Hard"}]
    assert status["behaviors"][0]["best"]["lessons"] == {"gravity": 1}
    assert "gravity: lesson 1" in (project.run(run_id).path / "fleet/report.html").read_text()
    assert project.json("eval", run_id, "--episodes", "2")["lessons"] == status["lessons"]
    first = project.json("eval", run_id, "--episodes", "2", "--lesson", "0")
    assert first["lessons"][0]["name"] == "Easy"


@pytest.mark.long
def test_video_shows_a_moving_window(project, run_id, engine):
    project.sample()
    project.train(run_id, player="--step-wait-ms 20")
    result = project.json("eval", run_id, "--episodes", "24", "--video", "my clips/ball.mp4")
    assert result["video"] == str(project.path.resolve() / "my clips/ball.mp4")

    image = next(it for it in engine.images.list() if "/ffmpeg:" in str(it.tags))
    decode = ["ffmpeg", "-i", "/video.mp4", "-vf", "scale=160:90", "-pix_fmt", "gray"]
    mount = f"--volume={result['video']}:/video.mp4:ro"
    command = [shutil.which("docker"), "run", "--rm", "--network=none", mount, image.id, *decode]
    raw = subprocess.run([*command, "-f", "rawvideo", "-"], capture_output=True, check=True).stdout
    frames = {raw[at : at + 160 * 90] for at in range(0, len(raw), 160 * 90)}
    assert len(frames) > 5 and max(len(set(it)) for it in frames) > 3


@pytest.mark.long
@pytest.mark.parametrize("is_covered", [False, True])
def test_cameras_are_shown_and_blank_ones_warned_of(project, run_id, is_covered):
    project.sample(steps=ENDLESS)
    player = "--camera" + (" --covered-camera" if is_covered else "")
    said = project.train(run_id, "--graphics", "xvfb", "--stop-after", "40s", player=player).stderr

    assert ("one plain colour" in said) == is_covered
    assert "--stop-after" in project.run(run_id).record["cause"]
    assert "data:image/png" in (project.run(run_id).path / "fleet/report.html").read_text()
