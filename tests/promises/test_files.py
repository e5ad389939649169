"""Today's code opens, reports and resumes the files that each release wrote."""

from pathlib import Path

import pytest

from tests.support.checkpoints import Checkpoint
from tests.support.project import RunFiles, read_json
from tests.support.promises import each_release

pytestmark = each_release
CHECKPOINT = "BallBalance/checkpoint.pt"


def test_run_is_shown_and_looking_changes_nothing(release, project):
    release.restore(project)
    run = project.run("ball")
    before = run.contents()

    status = project.json("status", "ball")
    assert (status["state"], status["runtime"], status["host"]) == ("finished", "docker", None)
    assert status["behaviors"][0]["step"] == run.step >= 4000
    assert status["models"] == [str(run.path / "BallBalance.onnx")]
    assert [(it["count"], it["cores"], it["env"]) for it in status["crashes"]] == [(1, 0, 1)]
    assert "ball: finished" in project.fleet("status", "ball").stdout
    assert project.fleet("logs", "ball").stdout == run.log
    crashed = project.fleet("logs", "ball", "--env", "1", "--attempt", "0").stdout
    assert crashed == run.player_log(1, 0)
    assert project.json("diagnose", run.path)["cause"] == "none"
    diagnosis = project.json("diagnose", run.attempt(1, 0) / "Player.log")
    assert diagnosis["cause"] == "player-native-crash"
    assert run.contents() == before


def test_run_is_reported_and_copied(release, project):
    release.restore(project)
    run = project.run("ball")
    project.fleet("report", "ball", "--out", "page.html")
    page = (project.path / "page.html").read_text()
    assert "BallBalance" in page and "<svg" in page and run.exit(1, 0)["signature"] in page

    copy = RunFiles(Path(project.json("collect", "ball", "--to", "copies")["folder"]))
    assert copy.path == (project.path / "copies/ball").resolve()
    for path, content in run.contents().items():
        if not path.name.startswith("."):
            assert (copy.path / path.relative_to(run.path)).read_bytes() == content
    assert project.json("status", "ball", "--results-dir", "copies")["state"] == "finished"


def test_run_resumes_with_the_settings_of_its_fleet_yaml(release, engine, project):
    release.restore(project)
    run = project.run("ball")
    saved, first_launch = Checkpoint(run.path / CHECKPOINT), run.record["launch"]
    config = project.config()
    config["behaviors"]["BallBalance"]["max_steps"] = saved.step + 300
    project.write_config(config)

    status = project.json("train", "--local", "--run-id", "ball", "--resume", "--seed", "7")
    assert (status["state"], len(status["envs"])) == ("finished", 2)
    resumed = run.wait_for("training_resumed")
    assert (resumed["step"], resumed["lost"]) == (saved.step, [])
    later = Checkpoint(run.path / CHECKPOINT)
    assert later.step >= saved.step + 300 and later.descends_from(saved)
    assert [it["launch"] for it in run.record["earlier"]] == [first_launch]
    assert [it["count"] for it in status["crashes"]] == [1]
    settings = run.record["plan"]["settings"]
    assert (settings["env_memory"], settings["hang_timeout"]) == (1 << 30, 120)


def test_every_setting_is_accepted(release, project):
    release.restore(project)
    listed = project.json("status", "--settings", "every-setting.yaml")
    assert [it["run_id"] for it in listed] == ["ball"]


@pytest.mark.parametrize("snapshot", ["snapshot.json", "results/ball"])
def test_snapshot_is_compared_and_taken_by_from(release, project, snapshot):
    release.restore(project)
    assert project.json("diff", snapshot, snapshot) == {"breaking": [], "other": []}
    found = project.json("diff", snapshot, "freeze.txt")
    numpy = read_json(project.path / "snapshot.json")["packages"]["numpy"]["version"]
    breaking = {it["what"]: (it["a"], it["b"]) for it in found["breaking"]}
    assert breaking["packages.numpy"] == (numpy, "2.0.0")
    checked = project.json("check", "--local", "--runtime", "process", "--from", snapshot)
    assert (checked["ok"], checked["python_package"]) == (True, "1.1.0")


def test_note_finds_the_run_from_another_folder_until_it_is_removed(release, project):
    release.restore(project)
    run = project.run("ball")
    project.path = project.path / "code"
    assert project.json("status", "ball")["folder"] == str(run.path)
    project.fleet("rm", "ball")
    assert project.json("status") == [] and (run.path / CHECKPOINT).is_file()


def test_note_of_a_run_on_kubernetes_leads_to_its_kubeconfig(release, project):
    note = release.restore(project, note="kubernetes")
    kubeconfig = read_json(note)["cluster"]["kubeconfig"]
    assert kubeconfig in project.json("status", "ball", expect=2)["error"]
    refusal = project.json("train", "--local", "--run-id", "ball", "--resume", expect=2)
    assert "Kubernetes" in refusal["error"]
    project.fleet("rm", "--force", "ball")
    assert not note.exists()
