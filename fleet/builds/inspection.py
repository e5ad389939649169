"""Reads a build without running it."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from fleet.builds import bundles
from fleet.builds.assemblies import read_ml_agents, scripts_name_cameras
from fleet.builds.binaries import Needs, needs_of, platform_of, start_of
from fleet.builds.contents import BuildContents, read_contents
from fleet.builds.facts import BuildFacts
from fleet.builds.graphics import graphics_apis, render_pipeline
from fleet.builds.locating import Player
from fleet.builds.scenes import SCENE_FILE, Scenes, read_scenes
from fleet.builds.serialized import UNREADABLE, Header, Read
from fleet.common.versions import version_key

_TARGETS = {
    2: "macos",
    4: "macos",
    27: "macos",
    5: "windows-x86",
    19: "windows-x86_64",
    17: "linux-x86",
    24: "linux-x86_64",
    25: "linux-universal",
}
_UNITY_VERSION = re.compile(r"[1-9]\d{0,3}\.\d{1,3}\.\d{1,3}[a-z]\w{1,12}")
# A player still runs when these cannot be loaded.
_OPTIONAL = re.compile(r"(^|/)(libdecor-[^/]*|ScreenSelector\.so)$")


@dataclass(frozen=True)
class Inspection:
    player: Player
    contents: BuildContents
    facts: BuildFacts
    # Of the player and each library of the build, by its name there.
    needs: dict[str, Needs]


def inspect_build(player: Player, seconds: float, without: list[Path]) -> Inspection:
    """`seconds` limits the reading of scenes. `without` are folders that are not the build's."""
    data, contents = player.data, read_contents(player, without)
    with _data_files(data) as files:
        version, target = _version_and_target(files)
        apis = graphics_apis(files)
        ml_agents = read_ml_agents(player)
        has_behaviors = ml_agents.present and not (ml_agents.api or "").startswith("API-")
        scenes = read_scenes(files, seconds) if has_behaviors else Scenes()
    needs = {
        name: needs_of(player.folder / name)
        for name in contents.files
        if name == contents.executable or re.search(r"\.so(\.\d+)*$", name)
        if not _OPTIONAL.search(name)
    }
    own = {name.rpartition("/")[2] for name in contents.files} | {"UnityPlayer.so"}
    boot = start_of(data / "boot.config", 1 << 16)
    is_scanned = scenes.complete and (has_behaviors or (ml_agents.present is False and version))
    facts = BuildFacts(
        platform=_platform(player, target),
        unity_version=version,
        backend=_backend(player),
        has_ml_agents=ml_agents.present,
        unity_package=ml_agents.package,
        communicator_api=ml_agents.api,
        server=bool(re.search(rb"(?m)^(headless=\s*$|headless=1|dedicatedServer-)", boot))
        if boot
        else None,
        development=b"player-connection-" in boot if boot else None,
        behaviors=sorted(scenes.behaviors.values(), key=lambda it: it.name),
        camera_sensors=scenes.cameras if scenes.cameras or is_scanned else None,
        scripts_name_cameras=scripts_name_cameras(data),
        libraries=sorted({name for it in needs.values() for name in it.libraries} - own),
        glibc=max(filter(None, (it.glibc for it in needs.values())), key=version_key, default=None),
        render_pipeline=render_pipeline(data),
        graphics_apis=apis,
    )
    return Inspection(player, contents, facts, needs)


@contextmanager
def _data_files(data: Path) -> Iterator[dict[str, Read]]:
    """Readers for the build's data files, whether separate or packed in data.unity3d."""
    with ExitStack() as stack:
        opened: dict[Path, IO[bytes]] = {}

        def read(path: Path, offset: int, length: int) -> bytes:
            if path not in opened:
                if len(opened) > 100:  # A large game has more of them than may be open at once.
                    stack.close()
                    opened.clear()
                opened[path] = stack.enter_context(path.open("rb"))
            if not 0 <= offset < 1 << 40:
                raise ValueError("not an offset")
            opened[path].seek(offset)
            return opened[path].read(min(length, 256 << 20))

        files: dict[str, Read] = {
            path.name: partial(read, path)
            for path in data.glob("*")
            if SCENE_FILE.fullmatch(path.name)
            or path.name in ("globalgamemanagers", "mainData", "data.unity3d")
            if path.is_file()
        }
        with suppress(*UNREADABLE):
            files |= bundles.members(files["data.unity3d"], (data / "data.unity3d").stat().st_size)
        yield files


def _version_and_target(files: dict[str, Read]) -> tuple[str | None, str | None]:
    version, target = "", None
    for name in ("level0", "mainData", "globalgamemanagers"):
        with suppress(*UNREADABLE):
            header = Header.read(files[name])
            version, target = header.unity_version, _TARGETS.get(header.platform)
    if not _UNITY_VERSION.fullmatch(version):
        with suppress(*UNREADABLE):
            version = bundles.unity_version(files["data.unity3d"])
    return version if _UNITY_VERSION.fullmatch(version) else None, target


def _platform(player: Player, target: str | None) -> str | None:
    """Read from the executable, else from the data files, else guessed from the file names."""
    own = platform_of(start_of(player.executable))
    if target == "linux-universal" and own in (None, "linux-x86_64"):
        return target
    by_name = {".x86_64": "linux-x86_64", ".x86": "linux-x86", ".exe": "windows-x86_64"}
    named = "macos" if player.folder.name == "MacOS" else by_name.get(player.executable.suffix)
    return own or target or named


def _backend(player: Player) -> str | None:
    if (player.data / "il2cpp_data").is_dir() or any(player.folder.glob("GameAssembly.*")):
        return "il2cpp"
    return "mono" if (player.data / "Managed").is_dir() else None
