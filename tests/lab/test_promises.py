"""The part of tests/promises that needs a host."""

import shutil
import subprocess

import pytest

from tests.support.project import ENDLESS, read_json
from tests.support.promises import each_release
from tests.support.taking_over import watch_stop_and_collect

pytestmark = each_release


@pytest.fixture
def host_dir(lab):
    """Where the recorded fleet.yaml has lab1 keep its runs."""
    yield "/home/dev/promised"
    lab.shell("lab1", "rm -rf /home/dev/promised")


def test_note_leads_to_the_run_on_its_host(release, project, lab, host_dir):
    note = release.restore(project, note="host")
    shutil.copy(lab.ssh_config, project.path)
    run = project.run("ball")
    # The note was recorded from another launch than the run folder.
    note.write_text(note.read_text().replace(read_json(note)["launch"], run.record["launch"]))
    model = (run.path / "BallBalance.onnx").read_bytes()
    archive = subprocess.check_output(["tar", "--create", "ball"], cwd=run.path.parent)
    unpack = f"mkdir -p {host_dir}/runs && tar --extract --directory {host_dir}/runs"
    subprocess.run(["ssh", "-F", lab.ssh_config, "lab1", unpack], input=archive, check=True)
    shutil.rmtree(run.path)
    (project.path / "fleet.yaml").unlink()  # So that only the note names the host.

    status = project.json("status", "ball")
    assert (status["state"], status["host"]) == ("finished", "lab1")
    assert project.json("collect", "ball")["copied"] > 0
    assert (run.path / "BallBalance.onnx").read_bytes() == model
    project.fleet("rm", "ball")
    lab.shell("lab1", f"test ! -e {host_dir}/runs/ball")


@pytest.mark.parametrize("group", ["host", pytest.param("provisioning", marks=pytest.mark.long)])
def test_json_of_the_verbs_for_hosts_keeps_its_keys(release, group, project, lab, host_dir):
    release.restore(project)
    shutil.copy(lab.ssh_config, project.path)
    release.assert_json_keys_kept(project, group)


@pytest.mark.long
def test_run_left_going_on_a_host_is_watched_stopped_and_collected(release, project, lab, run_id):
    project.sample(steps=ENDLESS)
    (project.path / "fleet.yaml").write_text(f"ssh_config: {lab.ssh_config}\n")
    released = release.fleet(project)
    released("push", "--images", "--host", "lab1", "--env", "build", "--no-graphics")
    released(*project.train_words(run_id, "--host", "lab1", "--detach"))
    assert project.json("status", run_id)["host"] == "lab1"
    watch_stop_and_collect(project, run_id)
    assert not lab.running("lab1")
    project.fleet("rm", run_id)
