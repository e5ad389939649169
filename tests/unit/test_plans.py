from dataclasses import replace

import pytest
import yaml

from fleet.errors import HostError, InputError
from fleet.images.stages import Base
from fleet.runs.choices import choose
from fleet.runs.plan import HostFacts, make_plan
from fleet.runs.request import read_request
from fleet.runtimes.compose import compose_files
from fleet.runtimes.containers import images_of
from fleet.settings import Settings

HOST = HostFacts("docker", "Linux", 8, None, gpu=False, xvfb=True, owner="1000:1000")


@pytest.fixture
def plan(project, monkeypatch):
    project.sample()
    monkeypatch.chdir(project.path)

    def make(*words, host=HOST, **settings):
        request = read_request(Settings(**settings), ["trainer.yaml", "--env=build", *words], None)
        return make_plan(request, host)

    return make


@pytest.mark.parametrize(
    ("arguments", "in_config", "resume", "initial"),
    [
        ({"resume": True, "initialize_from": "a"}, {}, True, None),
        ({"resume": True}, {"initialize_from": "a"}, True, None),
        ({"initialize_from": "a"}, {"resume": True}, False, "a"),
        ({}, {"resume": True, "initialize_from": "a"}, True, None),
        ({"load_model": True}, {}, True, None),
    ],
)
def test_resume_and_initialize_from_rank_as_in_mlagents_learn(
    arguments, in_config, resume, initial
):
    choices = choose(arguments, {"checkpoint_settings": in_config})
    assert (choices.resume, choices.initialize_from) == (resume, initial)


def test_flags_beat_fleet_yaml_which_beats_the_trainer_config(plan, project):
    project.write_config(project.config() | {"env_settings": {"num_envs": 2}})
    plans = [plan(), plan(num_envs=3), plan("--num-envs=4", num_envs=3)]
    assert [it.job("", {}).num_envs for it in plans] == [2, 3, 4]


def test_timeout_wait_sets_both_deadlines_unless_they_are_given(plan):
    job = plan("--timeout-wait=300", hang_timeout=5).job("", {})
    assert (job.start_timeout, job.hang_timeout) == (300, 5)


def test_graphics(plan):
    assert [plan().xvfb, plan("--no-graphics").xvfb, plan(graphics="none").xvfb] == [
        True,
        False,
        False,
    ]
    bare = replace(HOST, runtime="process", xvfb=False)
    assert "No Xvfb here" in plan(host=bare).warnings[0]
    with pytest.raises(HostError, match="no Xvfb"):
        plan(host=bare, graphics="xvfb")


def test_cuda_is_chosen_only_where_it_can_be_used(plan):
    gpu = replace(HOST, gpu=True)
    plans = [
        plan(),
        plan(host=gpu),
        plan("--torch-device=cpu", host=gpu),
        plan(host=gpu, release="0.28.0"),
        plan(variant="cuda"),
    ]
    assert [(it.lock.variant, it.gpu) for it in plans] == [
        ("cpu", False), ("cuda", True), ("cpu", False), ("cpu", False), ("cuda", False)
    ]  # fmt: skip
    with pytest.raises(HostError, match="finds no GPU"):
        plan("--torch-device=cuda")


def test_more_cpus_than_the_engine_has_are_refused(plan):
    with pytest.raises(InputError, match="8 CPUs"):
        plan(env_cpus=9)


def test_initial_run_brings_only_the_checkpoints_that_are_needed(plan, project):
    saved = project.path / "results/old/BallBalance"
    saved.mkdir(parents=True)
    for name in ("checkpoint.pt", "BallBalance-5.pt", "BallBalance-9.pt"):
        (saved / name).touch()
    project.sample(init_path="BallBalance-5.pt")
    request = plan("--initialize-from=old").request
    assert sorted(name.rpartition("/")[2] for name in request.inputs.files) == [
        "BallBalance-5.pt", "checkpoint.pt", "trainer.yaml"
    ]  # fmt: skip
    assert b"init_path: BallBalance-5.pt" in request.inputs.files["trainer.yaml"].source


def test_a_change_renames_only_the_stages_that_follow_it(plan, project):
    def tags(base_id="1"):
        images = images_of(plan(), Base("debian", base_id)).values()
        return {stage.name: stage.tag for image in images for stage in image.chain()}

    def changed(before, after):
        return {name for name in before if before[name] != after[name]}

    first = tags()
    (project.path / "build/BallBalance_Data/level0").write_text("new")
    second = tags()
    (project.path / "build/UnityPlayer.so").write_text("new")
    assert changed(first, second) == {"player"}
    assert changed(second, tags()) == {"engine", "warden", "player"}
    assert changed(first, tags("2")) == set(first)


def test_compose_file_keeps_users_text_as_text(plan):
    folder = './results/${X} "a": [b] #🙂'
    files = compose_files(plan("--num-envs=3", env_cpus=0.5), Base("debian"), folder)
    services = yaml.safe_load(files["compose.yaml"].source)["services"]
    assert list(services) == ["trainer", "env-0", "env-1", "env-2"]
    assert services["trainer"]["volumes"][-1]["source"] == folder.replace("$", "$$")
    wanted = {"read_only": True, "cap_drop": ["ALL"], "network_mode": "none", "cpus": 0.5}
    assert wanted.items() <= services["env-2"].items()
