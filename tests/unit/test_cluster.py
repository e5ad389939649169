import base64
import json

import pytest

from fleet.cli.output import Output
from fleet.common.errors import InputError
from fleet.images.stages import Base
from fleet.places.kubernetes import images
from fleet.places.kubernetes.api import Address, Namespace
from fleet.places.kubernetes.manifests import Manifests
from fleet.places.kubernetes.names import name_of
from fleet.places.kubernetes.planning import cluster_plan
from fleet.request.read import read_request
from fleet.settings.table import Settings


@pytest.fixture
def render(project, monkeypatch):
    project.sample()
    monkeypatch.chdir(project.path)

    def make(*words, command=(), **settings):
        settings = Settings(runtime="kubernetes", registry="example.com/team", **settings)
        request = read_request(settings, ["--env=build", *words], None, Output(), command=command)
        plan = cluster_plan(request)
        made = Manifests(plan, images.named(plan, images.stages_of(plan, Base("debian"))), "launch")
        every = [made.volume(), made.trainer(), *made.others()]
        return {(it["kind"], it["metadata"]["name"].rpartition("-")[2]): it for it in every}

    return make


def pod(job):
    return job["spec"]["template"]["spec"]


def job_file(made):
    volume = next(it for it in pod(made["Job", "trainer"])["volumes"] if it["name"] == "inputs")
    key = next(it["key"] for it in volume["secret"]["items"] if it["path"] == "job.json")
    return json.loads(base64.b64decode(made["Secret", "keys"]["data"][key]))


@pytest.mark.parametrize(
    ("words", "settings", "gpus", "variant"),
    [
        ([], {}, None, "cpu"),
        ([], {"gpus": "2"}, "2", "cuda"),
        ([], {"variant": "cuda124"}, "1", "cuda124"),
        (["--torch-device=cuda"], {}, "1", "cuda"),
        ([], {"variant": "cuda", "gpus": "0"}, None, "cuda"),
    ],
)
def test_gpus_are_asked_for_by_count(render, words, settings, gpus, variant):
    made = render(*words, **settings)
    limits = pod(made["Job", "trainer"])["containers"][0]["resources"]["limits"]
    assert limits.get("nvidia.com/gpu") == gpus
    assert job_file(made)["about"]["plan"]["variant"] == variant


def test_players_see_no_secret_and_reach_only_the_trainer(render):
    made = render("--num-envs=3", spares=1, notify="https://example.com/private")
    envs = pod(made["Job", "envs"])
    secret = {it["name"] for it in envs["volumes"] if "secret" in it}
    assert secret == {"env-keys"} and made["Job", "envs"]["spec"]["completions"] == 4
    assert not secret & {it["name"] for it in envs["containers"][0]["volumeMounts"]}
    policy = made["NetworkPolicy", "envs"]["spec"]
    assert policy["ingress"] == []
    assert {port["port"] for rule in policy["egress"] for port in rule["ports"]} == {53, 7005}
    assert "private" not in json.dumps([it for key, it in made.items() if key[0] != "Secret"])
    assert render(env_network=True)["NetworkPolicy", "envs"]["spec"]["egress"] == [{}]


def test_one_pods_losses_do_not_delay_the_next_of_another(render):
    spec = render()["Job", "envs"]["spec"]
    assert spec["backoffLimitPerIndex"] > 0 and "backoffLimit" not in spec


def test_inputs_too_large_for_a_secret_go_into_the_image(render, project):
    small = render(command=["true"])
    (project.path / "weights.bin").write_bytes(bytes(2 << 20))
    large = render(command=["true"])
    assert len(json.dumps(large["Secret", "keys"])) < 100_000
    trainers = [pod(it["Job", "trainer"])["containers"][0] for it in (small, large)]
    assert trainers[0]["image"] != trainers[1]["image"]
    assert job_file(large)["command"] == ["true"]


def test_a_players_name_is_not_taken_for_a_variable(render, project):
    (project.path / "build/BallBalance.x86_64").rename(project.path / "build/$(HOME).x86_64")
    (project.path / "build/BallBalance_Data").rename(project.path / "build/$(HOME)_Data")
    command = pod(render()["Job", "envs"])["containers"][0]["command"]
    assert "/opt/fleet/build/$$(HOME).x86_64" in command


def test_any_run_id_gives_its_own_valid_name():
    names = [name_of(it, "trainer") for it in ("a/b", "a b", "Ä", "Ö", "x" * 200)]
    assert len(set(names)) == 5 and all(len(it) <= 58 and it.isascii() for it in names)


@pytest.mark.parametrize(
    "text", ["", "[", "- a", "contexts: 3", "current-context: gone\ncontexts: []"]
)
def test_a_damaged_kubeconfig_is_refused(tmp_path, text):
    (tmp_path / "config").write_text(text)
    with pytest.raises(InputError, match="Cannot use the kubeconfig"):
        Namespace(Address(str(tmp_path / "config"), None, None))


def test_pods_go_where_they_are_told_and_the_trainer_finds_gkes_driver(render):
    where = {"node_selector": ("pool=ml",), "trainer_node_selector": ("gpu=a100",)}
    made = render(gpus="1", runtime_class="nvidia", toleration=("spot=yes:NoSchedule",), **where)
    trainer, envs = pod(made["Job", "trainer"]), pod(made["Job", "envs"])
    spot = {"key": "spot", "operator": "Equal", "value": "yes", "effect": "NoSchedule"}
    assert trainer["tolerations"] == [spot, {"key": "nvidia.com/gpu", "operator": "Exists"}]
    assert envs["tolerations"] == [spot] and "runtimeClassName" not in envs
    assert trainer["nodeSelector"] == envs["nodeSelector"] | {"gpu": "a100"} != envs["nodeSelector"]
    assert (trainer["runtimeClassName"], envs["nodeSelector"]["pool"]) == ("nvidia", "ml")
    variables = {it["name"]: it["value"] for it in trainer["containers"][0]["env"]}
    assert variables["LD_LIBRARY_PATH"].startswith("/usr/local/nvidia/lib64")
