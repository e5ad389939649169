"""What `fleet inspect` reads, and the builds that are refused."""

import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fleet.builds.inspection import inspect_build
from fleet.builds.locating import Player
from fleet.releases.catalogue import catalogue
from fleet.sample.build import write_sample
from fleet.sample.scene_files import behavior_parameters
from tests.support.builds import BALL, CAMERA, bundle_scenes, data_of, set_scene
from tests.support.marks import not_on_windows

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"


def problems(found):
    return {it["id"]: it["cause"] + " " + it["fix"] for it in found["problems"]}


def test_sample_reads_as_its_release(inspect, fleet):
    found = inspect()
    expected = {
        "platform": "linux-x86_64",
        "unity_version": "2023.2.0f1",
        "backend": "mono",
        "unity_package": "3.0.0",
        "communicator_api": "1.5.0",
        "python_package": "1.1.0",
        "problems": [],
    }
    assert expected.items() <= found.items()
    assert [(it["name"], it["continuous_actions"]) for it in found["behaviors"]] == [
        ("BallBalance", 2)
    ]
    assert "mlagents 1.1.0 (release_22)" in fleet("inspect", "build")[1]


def test_package_and_api_are_read_for_every_release(tmp_path):
    for release in catalogue():
        if release.python_package:
            facts = inspect_build(Player.of(write_sample(tmp_path, release)), 1, []).facts
            assert facts.unity_package == release.unity_package
            assert facts.communicator_api == (release.communicator_api or "1.5.0")


@pytest.mark.parametrize("packing", [None, "none", "lz4", "lzma"])
def test_behaviours_and_cameras_are_read_loose_or_bundled(inspect, project, packing):
    executable = project.sample()
    set_scene(executable, BALL, CAMERA, BALL, behavior_parameters("Torwart ü", 9, 1), CAMERA)
    if packing:
        bundle_scenes(executable, packing)
    found = inspect()
    assert [it["name"] for it in found["behaviors"]] == ["BallBalance", "Torwart ü"]
    assert (found["camera_sensors"], found["unity_version"]) == (2, "2023.2.0f1")


def test_scenes_that_take_too_long_are_unknown_rather_than_empty(project):
    facts = inspect_build(Player.of(project.sample()), -1, []).facts
    assert (facts.camera_sensors, facts.surely_has_no_cameras) == (None, False)


@not_on_windows
def test_libraries_and_glibc_are_those_of_the_builds_binaries(inspect, project):
    for name in ("BallBalance_Data/Plugins/libown.so", "libdecor-0.so.0"):
        shutil.copy(Path(sys.executable).resolve(), project.path / "build" / name)
    found = inspect()
    assert "libc.so.6" in found["libraries"] and found["glibc"].startswith("2.")
    (project.path / "build/BallBalance_Data/Plugins/libown.so").unlink()
    assert (inspect()["libraries"], inspect()["glibc"]) == ([], None)


def test_windows_and_macos_builds_are_read_and_refused_with_the_steps(inspect, check, project):
    windows = project.sample(folder="windows")
    windows.rename(windows.with_suffix(".exe")).write_bytes(b"MZ")
    contents = project.path / "mac/Ball.app/Contents"
    shutil.copytree(data_of(windows), contents / "Resources/Data")
    (contents / "MacOS").mkdir()
    (contents / "MacOS/Ball").write_bytes(b"\xcf\xfa\xed\xfe")
    for build, platform in [("windows", "windows-x86_64"), ("mac", "macos"), ("mac/Ball", "macos")]:
        found = inspect(build)
        assert (found["platform"], found["unity_package"]) == (platform, "3.0.0")
        assert "Linux Build Support" in problems(found)["wrong-platform-build"]
        assert check(build=build)["ids"] == {"wrong-platform-build": "error"}


@pytest.mark.parametrize(
    ("name", "content", "problem", "said"),
    [
        ("BallBalance.x86_64", POINTER, "git-lfs-pointer", "git lfs pull"),
        ("UnityPlayer.so", POINTER, "git-lfs-pointer", "UnityPlayer.so"),
        ("BallBalance_Data/level0", POINTER, "git-lfs-pointer", "level0"),
        (
            "BallBalance.x86_64",
            b"\x7fELF" + bytes(14) + b"\xb7\0",
            "wrong-platform-build",
            "x86-64",
        ),
        ("BallBalance.x86_64", b"#!/bin/sh\r\n", "build-not-executable", "Windows line endings"),
        ("BallBalance.x86_64", b"", "build-not-executable", "not a Linux executable"),
        ("BallBalance.x86_64", None, "executable-missing", "BallBalance.x86_64"),
        ("BallBalance_Data", None, "data-folder-missing", "BallBalance_Data"),
        ("UnityPlayer.so", None, "shared-library-missing", "UnityPlayer.so"),
        ("BallBalance_Data/Managed/Unity.ML-Agents.dll", None, "no-ml-agents", "com.unity"),
    ],
)
def test_what_cannot_train_is_named(inspect, check, project, name, content, problem, said):
    path = project.path / "build" / name
    if content is None:
        path.rename(project.path / "removed")
    else:
        path.write_bytes(content)
    assert said in problems(inspect())[problem]
    assert check()["ids"] == {problem: "error"}


def test_il2cpp_is_read_from_its_metadata_and_refused_unless_allowed(inspect, check, project):
    data = data_of(project.sample())
    shutil.rmtree(data / "Managed")
    (data / "il2cpp_data/Metadata").mkdir(parents=True)
    literals = b"Unity.MLAgents\0com.unity.ml-agents_version3.0.0next"
    (data / "il2cpp_data/Metadata/global-metadata.dat").write_bytes(literals)
    assert (inspect()["backend"], inspect()["unity_package"]) == ("il2cpp", "3.0.0")
    assert check()["ids"] == {"il2cpp": "error"}
    assert check("--allow-mismatch")["ids"] == {"il2cpp": "warning"}


def test_build_from_before_the_package_is_refused(inspect, check, project):
    managed = data_of(project.sample()) / "Managed"
    (managed / "Unity.ML-Agents.dll").unlink()
    (managed / "Assembly-CSharp.dll").write_bytes(b"Academy\0" + "API-6".encode("utf-16-le"))
    assert (inspect()["communicator_api"], inspect()["python_package"]) == ("API-6", None)
    assert check()["ids"] == {"api-version-mismatch": "error"}


@pytest.mark.parametrize(
    "name", ["level0", "globalgamemanagers.assets", "data.unity3d", "Managed/Unity.ML-Agents.dll"]
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(changes=st.dictionaries(st.integers(0, 600), st.integers(0, 255)), cut=st.integers(0, 900))
def test_damaged_file_leaves_the_rest_readable(project, name, changes, cut):
    shutil.rmtree(project.path / "build", ignore_errors=True)
    executable = project.sample()
    if name == "data.unity3d":
        bundle_scenes(executable, "lz4")
    path = data_of(executable) / name
    content = bytearray(path.read_bytes())
    for place, value in changes.items():
        content[place % len(content)] = value
    path.write_bytes(content[: 900 - cut])
    facts = inspect_build(Player.of(executable), 5, []).facts
    assert (facts.backend, facts.has_ml_agents) == ("mono", True)
