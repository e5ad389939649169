"""Links in and to a build, and other builds below it."""

import os
import stat
import zipfile

import pytest

from fleet.builds import archives
from fleet.builds.contents import read_contents
from fleet.builds.fetching import fetch_player
from fleet.builds.locating import find_player
from fleet.cli.output import Output
from fleet.common.errors import InputError
from tests.support.builds import data_of, tarred
from tests.support.marks import not_on_windows


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FLEET_CACHE_DIR", str(tmp_path / "cache"))


def zipped_with_links(folder, archive):
    with zipfile.ZipFile(archive, "w") as packed:
        for path in folder.rglob("*"):
            name = path.relative_to(folder).as_posix()
            if path.is_symlink():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = (stat.S_IFLNK | 0o777) << 16
                packed.writestr(entry, os.readlink(path))
            else:
                packed.write(path, name)
    return archive


def digests(given):
    files = read_contents(fetch_player(str(given), None, Output())).files
    return {name: file.digest for name, file in files.items()}


@not_on_windows
@pytest.mark.parametrize("pack", [tarred, zipped_with_links])
def test_links_to_folders_give_the_same_from_an_archive_as_from_a_folder(project, pack):
    executable = project.sample()
    build, data = executable.parent, data_of(executable)
    for folder in ("assets/maps", "assets/empty", "sounds"):
        (build / folder).mkdir(parents=True)
    (build / "assets/maps/one").write_text("a map")
    (build / "sounds/beep").write_text("a sound")
    (data / "StreamingAssets").symlink_to("../assets")
    (data / "through").symlink_to("StreamingAssets/maps/one")
    (build / "assets/sounds").symlink_to("../sounds")
    (build / "sounds/back").symlink_to("../assets")
    (build / "assets/maps/up").symlink_to("..")
    (build / "assets/nowhere").symlink_to("absent")
    (build / "assets/itself").symlink_to("itself")
    unpacked = digests(pack(build, project.path / "archive"))
    assert f"{data.name}/StreamingAssets/sounds/beep" in unpacked
    assert unpacked == digests(build)


@not_on_windows
def test_links_to_folders_count_towards_the_limit(project, monkeypatch):
    build = project.sample().parent
    for level in range(12):
        (build / f"d{level}").mkdir()
        for name in "ab":
            (build / f"d{level}" / name).symlink_to(f"../d{level + 1}")
    monkeypatch.setattr(archives, "MOST_FILES", 500)
    with pytest.raises(InputError, match="past the limit"):
        digests(tarred(build, project.path / "archive"))


@not_on_windows
def test_env_may_be_a_link_to_the_executable(project):
    executable = project.sample()
    (project.path / "latest.x86_64").symlink_to("build/BallBalance.x86_64")
    (project.path / "game").symlink_to("latest.x86_64")
    for name in ("game", "latest", "latest.x86_64", ""):
        assert find_player(str(project.path / name)).executable == executable


@not_on_windows
def test_executable_that_links_into_a_store_keeps_the_data_beside_it(project):
    executable = project.sample()
    executable.symlink_to(executable.rename(project.path / "blob"))
    (project.path / "game").symlink_to(executable)
    for given in (executable, project.path / "game"):
        assert find_player(str(given)).executable == executable


@pytest.mark.parametrize("below", ["old", "old/linux", "a/b/c/d"])
def test_other_builds_below_are_left_out(project, below):
    executable = project.sample()
    alone = digests(executable)
    project.sample(folder=f"build/{below}")
    assert digests(executable) == alone


def test_build_inside_the_players_own_data_is_its_own(project):
    executable = project.sample()
    project.sample(folder="build/BallBalance_Data/StreamingAssets/tool")
    assert "BallBalance_Data/StreamingAssets/tool/BallBalance.x86_64" in digests(executable)
