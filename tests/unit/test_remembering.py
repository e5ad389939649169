import json
import shutil

import pytest

from fleet import api
from fleet.api.arguments import remembering_arguments
from fleet.request.remembering import given_in
from tests.support.containers import Silent
from tests.unit.test_comparing import RELEASED


@pytest.fixture
def resumed(fleet, project):
    """Takes the flags of a first command and of a second, and gives the second one's arguments."""

    def resume(first, state="stopped", **second):
        spec = api.RunSpec("trainer.yaml", env="build", run_id="r", **first)
        record = {
            "run_id": "r",
            "state": state,
            "plan": {"given": given_in(spec), "config": "a: 1"},
        }
        (project.run("r").path / "fleet").mkdir(parents=True)
        (project.run("r").path / "fleet/run.json").write_text(json.dumps(record))
        return remembering_arguments(api.RunSpec(run_id="r", resume=True, **second), Silent())

    return resume


def test_flags_now_beat_those_before_which_beat_the_file(resumed, project):
    (project.path / "fleet.yaml").write_text("num_envs: 9\nspares: 2\nkeep_cores: 7")
    first = {"num_envs": 3, "spares": 1, "time_scale": 5, "force": True, "set": {"a": 1, "b": 2}}
    found = resumed(first | {"env_args": ["-x"]}, arguments=["--num-envs", "4"], set=["b=3"])
    assert (found.settings.spares, found.settings.keep_cores) == (1, 7)
    assert found.given["num_envs"] == "4" and found.changes == {"a": "1", "b": "3"}
    assert "--time-scale=5.0" in found.for_trainer and "--force" not in found.for_trainer
    assert found.env_args == ["-x"]


def test_command_with_its_config_and_build_takes_nothing_from_before(resumed):
    assert not resumed({"host": "box"}, config="trainer.yaml", env="build").settings.hosts


@pytest.mark.parametrize(
    ("first", "second", "runtime", "hosts"),
    [
        ({"host": "box"}, {}, "auto", ["box"]),
        ({"host": "box", "runtime": "process"}, {"local": True}, "process", []),
        ({"runtime": "kubernetes", "namespace": "a"}, {"host": "box"}, "auto", ["box"]),
        ({"host": "box"}, {"runtime": "kubernetes"}, "kubernetes", []),
    ],
)
def test_place_is_remembered_until_another_is_named(resumed, first, second, runtime, hosts):
    settings = resumed(first, **second).settings
    assert (settings.runtime, [it.name for it in settings.hosts]) == (runtime, hosts)


def test_reward_that_was_reached_does_not_end_the_run_again(resumed):
    assert resumed({"stop_at_reward": 5}, state="finished").settings.stop_at_reward is None


def test_kept_config_stands_in_for_one_that_is_gone(resumed, project):
    (project.path / "trainer.yaml").unlink()
    assert (project.path / resumed({}).settings.config).read_text() == "a: 1"


def test_no_secret_is_kept():
    spec = api.RunSpec(
        env="https://user:hunter2@example.com/build.zip?signature=hunter2",
        pip=["git+https://user:hunter2@example.com/plugin"],
        notify="https://example.com/hunter2",
        trainer_env={"KEY": "hunter2"},
        player_env=["TOKEN=hunter2"],
    )
    assert "hunter2" not in json.dumps(given_in(spec)) and given_in(spec)["trainer_env"] == ["KEY"]


def test_run_of_mlagents_learn_resumes_from_its_own_config(fleet, project):
    shutil.copytree(RELEASED, project.run("ball").path, ignore=shutil.ignore_patterns("fleet"))
    arguments = remembering_arguments(api.RunSpec(run_id="ball", resume=True), Silent())
    request = arguments.request(Silent())
    assert request.choices.resume and request.executable.parent.name == "build"
    assert not [it for it in request.findings if it.is_error]
    assert "no such run" in fleet("train", "--run-id", "other", "--resume")[2]
