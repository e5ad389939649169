"""Reads from a build's compiled scripts which ML-Agents it has."""

import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from fleet.agent.run_folder import read_json
from fleet.builds.locating import Player
from fleet.releases.catalogue import by_unity_package, catalogue

ASSEMBLY = "Unity.ML-Agents.dll"
# In the assembly's table of strings, each value follows its key. A string is a length byte,
# UTF-16 text and a flag byte.
VERSION_KEY, API_KEY = "com.unity.ml-agents_version", "communication_protocol_version"
_VERSION = re.compile(r"\d{1,4}\.\d{1,4}\.\d{1,4}(-[a-z]+(\.\d+)?)?")
_BEFORE_1_0 = re.compile(rb"A\0P\0I\0-\0(?:\d\0){1,2}")
_NOT_THE_GAMES = re.compile(
    r"(Unity|System|Mono|Microsoft|Google|Grpc|mscorlib|netstandard)\b|Unity"
)


@dataclass(frozen=True)
class MlAgents:
    present: bool | None
    package: str | None = None
    api: str | None = None


def read_ml_agents(player: Player) -> MlAgents:
    data = player.data
    # Beside an IL2CPP build, Unity leaves the assemblies that it converted.
    backup = data.name.removesuffix("_Data") + "_BackUpThisFolder_ButDontShipItWithYourGame"
    assemblies = [it / "Managed" / ASSEMBLY for it in (data, player.folder / backup)]
    package = api = None
    for assembly in assemblies[: 1 if (data / "Managed").is_dir() else 2]:
        with _mapped(assembly) as content:
            package = package or _after(content, VERSION_KEY) or _only_known_version(content)
            api = api or _after(content, API_KEY) or _old_api(content)
    listed = read_json(data / "ScriptingAssemblies.json").get("names")
    is_listed = ASSEMBLY in listed if isinstance(listed, list) else None
    with _mapped(data / "il2cpp_data/Metadata/global-metadata.dat") as metadata:
        is_converted = metadata.find(b"Unity.MLAgents") >= 0 if metadata else None
        package = package or _literal_after(metadata, VERSION_KEY)
    if assemblies[0].is_file() or is_listed or is_converted or package:
        package = package or _from_timers(data)
        known = by_unity_package(package) if package else None
        return MlAgents(True, package, api or (known.communicator_api if known else None))
    # Before it was a package, its scripts were compiled with the game's.
    for name in ("Assembly-CSharp.dll", "Assembly-CSharp-firstpass.dll"):
        with _mapped(data / "Managed" / name) as content:
            if content.find(b"Academy\0") >= 0 and (api := _old_api(content)):
                return MlAgents(True, None, api)
    is_known = (data / "Managed").is_dir() or is_listed is not None or is_converted is not None
    return MlAgents(False if is_known else None)


def scripts_name_cameras(data: Path) -> bool:
    """Whether the game's own code uses a camera sensor's class, and so may add one as it runs."""
    for path in data.glob("Managed/*.dll"):
        if not _NOT_THE_GAMES.match(path.name):
            with _mapped(path) as content:
                if max(content.find(b"CameraSensor"), content.find(b"RenderTextureSensor")) >= 0:
                    return True
    return False


@contextmanager
def _mapped(path: Path) -> Iterator[bytes | mmap.mmap]:
    if not path.is_file() or not path.stat().st_size:
        yield b""
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        yield content


def _after(content: bytes | mmap.mmap, key: str) -> str | None:
    start = content.find(key.encode("utf-16-le"))
    entry = content[start + 2 * len(key) + 1 : start + 2 * len(key) + 129] if start >= 0 else b""
    text = entry[1 : entry[0]].decode("utf-16-le", "replace") if entry else ""
    return text if _VERSION.fullmatch(text) else None


def _only_known_version(content: bytes | mmap.mmap) -> str | None:
    """For assemblies whose strings are in another order: the one known version in it, if any."""
    versions = {it.unity_package for it in catalogue()}
    found = [
        it
        for it in versions
        if content.find(bytes([2 * len(it) + 1]) + it.encode("utf-16-le")) >= 0
    ]
    return found[0] if len(found) == 1 else None


def _old_api(content: bytes | mmap.mmap) -> str | None:
    found = _BEFORE_1_0.search(content)
    return found[0].decode("utf-16-le") if found else None


def _literal_after(metadata: bytes | mmap.mmap, key: str) -> str | None:
    """IL2CPP stores strings with no separator, so only a known version can be recognised."""
    versions = sorted((it.unity_package for it in catalogue()), key=len, reverse=True)
    start = metadata.find(key.encode())
    following = metadata[start + len(key) : start + len(key) + 32] if start >= 0 else b""
    return next((it for it in versions if following.startswith(it.encode())), None)


def _from_timers(data: Path) -> str | None:
    """The version in the timer files of an earlier run, which may have been of an older build."""
    for path in sorted(data.glob("ML-Agents/Timers/*_timers.json")):
        with suppress(LookupError, TypeError):
            if found := _VERSION.fullmatch(read_json(path)["metadata"][VERSION_KEY]):
                return found[0]
    return None
