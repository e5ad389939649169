"""Builds as people bring them: finding the player, and mending Fleet's copy."""

import io
import shutil
import tarfile

import pytest

from fleet.builds import archives, contents
from fleet.builds.contents import GRPC_LIBRARY, read_contents
from fleet.builds.fetching import fetch_player
from fleet.builds.locating import Player, find_player
from fleet.cli.output import Output
from fleet.common.errors import InputError
from fleet.common.filesets import fingerprint
from tests.support.builds import data_of, tarred, zipped

FINDERS_OWN = {"__MACOSX/Spiel/._BallBalance.x86_64": b"x", "Spiel/.DS_Store": b"x"}
PACKINGS = {
    "zip": lambda build, to: zipped(build, to / "b.zip"),
    "Windows zip": lambda build, to: zipped(build, to / "B.ZIP", prefix="a/b/", separator="\\"),
    "macOS zip": lambda build, to: zipped(build, to / "é.zip", prefix="Spiel/", extra=FINDERS_OWN),
    "tar.gz": lambda build, to: tarred(build, to / "b.tar.gz"),
    "wrapped, with no ending": lambda build, to: tarred(build, to / "download", "Linux é"),
}


def image_of(given, choice=None):
    return fingerprint(read_contents(fetch_player(str(given), choice, Output())).files)


def snapshot(folder):
    return {it: (it.stat().st_mode, it.is_file() and it.read_bytes()) for it in folder.rglob("*")}


@pytest.mark.parametrize("folder", ["my build", "b[1]", "my.app.v2", "Game.app", "a.exe/b.x86_64"])
@pytest.mark.parametrize(
    "ending",
    ["", "/", "/BallBalance", "/BallBalance.x86_64", "/BallBalance.exe", "/BallBalance_Data"],
)
def test_every_way_to_name_a_build_finds_its_executable(project, folder, ending):
    executable = project.sample(folder=folder)
    assert find_player(f"{project.path}/{folder}{ending}").executable == executable


@pytest.mark.parametrize("packing", PACKINGS)
def test_archive_gives_what_its_folder_gives(inspect, project, packing):
    archive = PACKINGS[packing](project.path / "build", project.path)
    assert image_of(archive) == image_of("build")
    assert inspect(archive) == inspect("build")


def test_archive_is_unpacked_again_only_when_it_has_changed(fleet, project):
    build = project.path / "build"
    zipped(build, project.path / "b.zip")
    assert ["Unpacking" in fleet("inspect", "b.zip")[2] for _ in range(2)] == [True, False]
    (build / "trainer.yaml").unlink()
    assert image_of(zipped(build, project.path / "b.zip")) == image_of(build)


@pytest.mark.parametrize("name", ["../out", "/tmp/out", "a/../../out", "..\\out", "C:\\out"])
def test_zip_that_escapes_is_refused(inspect, project, name):
    archive = zipped(project.path / "build", project.path / "b.zip", extra={name: b"x"})
    assert "escapes its folder" in inspect(archive, expect=2)["error"]
    assert not [*project.state.rglob("out"), *project.state.rglob("UnityPlayer.so")]


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_link_in_a_tar_becomes_a_copy_unless_it_leads_out(inspect, project, kind):
    def pack(target):
        with tarfile.open(project.path / "b.tar", "w") as packed:
            packed.add(project.path / "build", ".")
            link = tarfile.TarInfo("libengine.so")
            link.type, link.linkname = kind, target
            packed.addfile(link, io.BytesIO())
        return "b.tar"

    folder = fetch_player(pack("UnityPlayer.so"), None, Output()).folder
    assert (folder / "libengine.so").read_bytes() == (folder / "UnityPlayer.so").read_bytes()
    assert not (folder / "libengine.so").is_symlink()
    for target in ("../../outside", str(project.path / "trainer.yaml")):
        assert "escapes its folder" in inspect(pack(target), expect=2)["error"]


@pytest.mark.parametrize("packing", ["zip", "tar.gz"])
@pytest.mark.parametrize("limit", ["MOST_FILES", "MOST_BYTES", "DEEPEST"])
def test_limits_of_an_archive(inspect, project, monkeypatch, packing, limit):
    monkeypatch.setattr(archives, limit, 1)
    archive = PACKINGS[packing](project.path / "build", project.path)
    assert "the limit of" in inspect(archive, expect=2)["error"]


@pytest.mark.parametrize("packing", ["zip", "tar.gz"])
def test_archive_that_is_cut_short_is_named(inspect, project, packing):
    archive = PACKINGS[packing](project.path / "build", project.path)
    archive.write_bytes(archive.read_bytes()[:5000])
    assert "damaged or cut short" in inspect(archive, expect=2)["error"]


def test_several_players_need_a_choice_and_the_others_data_stays_out(inspect, project):
    build = project.path / "build"
    shutil.copy(build / "BallBalance.x86_64", build / "Other.x86_64")
    shutil.copytree(build / "BallBalance_Data", build / "Other_Data")
    archive = zipped(build, project.path / "b.zip")
    for given in (build, archive):
        said = inspect(given, expect=2)["error"]
        assert said == f"{given} holds several players: BallBalance.x86_64, Other.x86_64."
        assert inspect(given, "--player", "Other")["executable"] == "Other.x86_64"
    files = read_contents(find_player("build/Other")).files
    assert "Other_Data/level0" in files and "BallBalance_Data/level0" not in files


def test_copy_is_mended_and_the_users_build_is_not_touched(check, project):
    executable = project.sample()
    executable.chmod(0o644)
    plugins = data_of(executable) / "Plugins"
    (plugins / "AnyCPU").mkdir()
    (plugins / GRPC_LIBRARY).rename(plugins / "AnyCPU" / GRPC_LIBRARY)
    before = snapshot(executable.parent)

    assert check()["findings"] == []
    build = read_contents(Player.of(executable))
    assert build.files[executable.name].executable
    assert {"UnityPlayer.so", f"BallBalance_Data/Managed/{GRPC_LIBRARY}"} <= set(build.engine)
    assert "BallBalance_Data/level0" in build.game
    assert {**build.engine, **build.game} == build.files
    assert snapshot(executable.parent) == before


def test_what_runs_and_the_editor_leave_in_the_builds_folder_does_not_change_it(project):
    player = Player.of(project.sample())
    before = fingerprint(read_contents(player).files)
    for name in [
        "results/a/model.onnx",
        "BallBalance_Data/ML-Agents/Timers/t.json",
        "Game_BurstDebugInformation_DoNotShip/x",
        "Game_BackUpThisFolder_ButDontShipItWithYourGame/y",
        "venv/pyvenv.cfg",
    ]:
        (player.folder / name).parent.mkdir(parents=True)
        (player.folder / name).touch()
    (player.folder / "UnityPlayer_s.debug").touch()
    (player.folder / "loop").symlink_to(".")
    (player.folder / "dangling").symlink_to("nowhere")
    assert fingerprint(read_contents(player, [player.folder / "results"]).files) == before


@pytest.mark.parametrize("limit", ["MOST_FILES", "MOST_BYTES", "DEEPEST"])
def test_limits_of_a_folder(project, monkeypatch, limit):
    monkeypatch.setattr(contents, limit, 1)
    with pytest.raises(InputError, match="passes the limit"):
        read_contents(Player.of(project.sample()))
