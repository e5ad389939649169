import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.builds import contents
from fleet.builds.contents import read_contents
from fleet.builds.executable import find_executable
from fleet.builds.package_version import VERSION_KEY, package_version
from fleet.errors import InputError
from fleet.filesets import fingerprint
from fleet.releases.catalogue import catalogue
from fleet.sample.build import write_sample


@pytest.mark.parametrize("folder", ["my build", "b[1]", "my.app.v2", "Game.app", "a.exe/b.x86_64"])
@pytest.mark.parametrize(
    "ending", ["", "/", "/BallBalance", "/BallBalance.x86_64", "/BallBalance.exe"]
)
def test_every_way_to_name_a_build_finds_its_executable(project, folder, ending):
    executable = project.sample(folder=folder)
    assert find_executable(f"{project.path}/{folder}{ending}") == executable


@pytest.mark.parametrize(
    ("name", "start", "said"),
    [
        ("Game.exe", b"MZ", "Windows build"),
        ("Game.x86_64", b"version https://git-lfs", "Git LFS pointer"),
        ("Game.x86_64", b"\x7fELF" + bytes(14) + b"\xb7\0", "not built for x86-64"),
        ("Game.x86_64", b"#!/bin/sh\r\n", "Windows line endings"),
        ("Game.x86_64", b"", "not a Linux executable"),
    ],
)
def test_what_cannot_run_is_named(tmp_path, name, start, said):
    (tmp_path / name).write_bytes(start)
    (tmp_path / "Game_Data").mkdir()
    with pytest.raises(InputError, match=said):
        find_executable(str(tmp_path))


def test_several_players_need_a_choice(project):
    build = project.sample().parent
    (build / "Other.x86_64").write_text("#!/bin/sh\n")
    with pytest.raises(InputError, match=r"BallBalance\.x86_64, Other\.x86_64"):
        find_executable(str(build))


def test_package_version_is_read_for_every_release(tmp_path):
    for release in catalogue():
        if release.python_package:
            assert package_version(write_sample(tmp_path, release)) == release.unity_package


@pytest.fixture(scope="module")
def assembly(tmp_path_factory):
    path = tmp_path_factory.mktemp("build") / "G_Data/Managed/Unity.ML-Agents.dll"
    path.parent.mkdir(parents=True)
    return path


@given(st.binary(max_size=12))
def test_damaged_assembly_gives_no_version(assembly, rest):
    assembly.write_bytes(VERSION_KEY.encode("utf-16-le") + rest[:10])
    assert package_version(assembly.parents[2] / "G.x86_64") is None


def test_engine_and_game_are_parted_and_the_execute_bit_is_mended(project):
    executable = project.sample()
    executable.chmod(0o644)
    build = read_contents(executable)
    assert {"UnityPlayer.so", "BallBalance_Data/Plugins/libgrpc_csharp_ext.x64.so"} <= set(
        build.engine
    )
    assert {"BallBalance_Data/level0", "BallBalance_Data/Managed/Assembly-CSharp.dll"} <= set(
        build.game
    )
    assert {**build.engine, **build.game} == build.files
    assert build.files[executable.name].executable


def test_what_runs_leave_in_the_builds_folder_does_not_change_it(project):
    executable = project.sample()
    before = fingerprint(read_contents(executable).files)
    for name in [
        "results/a/model.onnx",
        "BallBalance_Data/ML-Agents/Timers/t.json",
        "Game_BurstDebugInformation_DoNotShip/x",
        "venv/pyvenv.cfg",
    ]:
        (executable.parent / name).parent.mkdir(parents=True)
        (executable.parent / name).touch()
    (executable.parent / "loop").symlink_to(".")
    (executable.parent / "dangling").symlink_to("nowhere")
    assert fingerprint(read_contents(executable, [executable.parent / "results"]).files) == before


@pytest.mark.parametrize("limit", ["MOST_FILES", "MOST_BYTES", "DEEPEST"])
def test_limits(project, monkeypatch, limit):
    monkeypatch.setattr(contents, limit, 1)
    with pytest.raises(InputError, match="passes the limit"):
        read_contents(project.sample())
