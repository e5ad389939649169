"""Engines that cannot be had here, by the descriptions that they give of themselves."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from docker import APIClient

from fleet.cli.output import Output
from fleet.common.errors import InputError
from fleet.runtimes import engine, logout
from fleet.runtimes.containers import Container
from fleet.runtimes.engine_options import create_options
from fleet.runtimes.engine_traits import Traits
from fleet.runtimes.interface import Unusable
from fleet.runtimes.registry import choose_runtime

PLAIN = {
    "OSType": "linux",
    "Architecture": "x86_64",
    "OperatingSystem": "Ubuntu 24.04",
    "KernelVersion": "6.8",
    "ServerVersion": "29.0",
    "DockerRootDir": "/data/docker",
    "NCPU": 8,
    "MemTotal": 1 << 34,
    "Runtimes": {"runc": {}, "nvidia": {}},
}
SNAP = PLAIN | {"DockerRootDir": "/var/snap/docker/common/var-lib-docker"}
ROOTLESS = PLAIN | {"SecurityOptions": ["name=rootless"], "CgroupVersion": "1"}
TRAINER = Container("trainer", "image", ["true"], "0", [], 2, 1 << 30, 5, gpus=["1"])


def options(info, container=TRAINER):
    return create_options(APIClient(version="1.41"), Traits(info), container, 1)


def test_snap_gets_its_own_gpu_runtime_and_not_the_option_that_stops_it():
    plain, snap = options(PLAIN), options(SNAP)
    assert plain["host_config"]["SecurityOpt"] == ["no-new-privileges"]
    assert plain["host_config"]["DeviceRequests"][0]["DeviceIDs"] == ["1"]
    assert not snap["host_config"]["SecurityOpt"] and snap["host_config"]["Runtime"] == "nvidia"
    assert snap["environment"]["NVIDIA_VISIBLE_DEVICES"] == "1"


def test_drawing_on_a_card_goes_through_nvidias_runtime_which_brings_vulkan():
    drawing = options(PLAIN, replace(TRAINER, gpu_uses=("gpu", "graphics", "display")))
    assert drawing["environment"]["NVIDIA_DRIVER_CAPABILITIES"] == "graphics,display"


def test_rootless_engine_sets_limits_only_under_cgroup_v2():
    assert "Memory" not in options(ROOTLESS)["host_config"]
    modern = ROOTLESS | {"CgroupVersion": "2", "MemoryLimit": True}
    assert options(modern)["host_config"]["Memory"] == 1 << 30


def test_containerds_store_is_measured_on_its_own_disk_and_needs_twice_the_room(monkeypatch):
    monkeypatch.setattr(engine, "free_disk", lambda it: 5 if "containerd" in str(it) else 900)
    store = PLAIN | {"DriverStatus": [["driver-type", "io.containerd.snapshotter.v1"]]}
    found = [engine.describe(Traits(it), "docker") for it in (PLAIN, store)]
    assert [(it.free_for_software, it.software_copies) for it in found] == [(900, 1), (5, 2)]


def test_arm_engine_builds_but_does_not_train(monkeypatch):
    api = SimpleNamespace(base_url="http+docker://localhost")
    client = SimpleNamespace(api=api, info=lambda: PLAIN | {"Architecture": "aarch64"})
    monkeypatch.setattr(engine.docker, "from_env", lambda **_: client)
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    monkeypatch.setattr("fleet.runtimes.registry.has_podman", lambda: False)
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    assert engine.connect(only_builds=True)[0] is client
    with pytest.raises(Unusable, match="aarch64"):
        engine.connect()
    with pytest.raises(InputError, match=r"is arm64.*\nAdd --host .*kubernetes"):
        choose_runtime("auto", Output())


@pytest.mark.parametrize(
    ("said", "own_engine", "fix"),
    [
        ({"Linger": "no"}, True, "enable-linger"),
        ({"Linger": "yes", "KillUserProcesses": "yes"}, True, None),
        ({"KillUserProcesses": "yes"}, False, "KillExcludeUsers"),
        ({"KillUserProcesses": "yes", "KillExcludeUsers": "root me"}, False, None),
        ({"KillUserProcesses": "no", "KillOnlyUsers": "me"}, False, "KillExcludeUsers"),
        ({}, False, None),
    ],
)
def test_logout_is_warned_of_by_loginds_own_answer(monkeypatch, said, own_engine, fix):
    monkeypatch.setattr(logout, "_logind", lambda *_: said)
    monkeypatch.setattr("getpass.getuser", lambda: "me")
    found = list(logout.logout_findings(of_processes=not own_engine, of_own_engine=own_engine))
    assert [fix in it.fix for it in found] == ([True] if fix else [])
