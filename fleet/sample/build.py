"""The files of the sample build: a stand-in player in a Unity build's layout."""

import json
from pathlib import Path

from fleet.builds.assemblies import API_KEY, VERSION_KEY
from fleet.common.errors import InputError
from fleet.common.filesets import File, FileSet, python_sources, under, write_folder
from fleet.releases.catalogue import Release
from fleet.sample.scene_files import behavior_parameters, scene_files

NAME = "BallBalance"
CONFIG = "trainer.yaml"
DEFAULT_RELEASE = "release_22"
_HERE = Path(__file__).parent
_PLACEHOLDER = b"A placeholder in Fleet's stand-in for a Unity build.\n"


def write_sample(folder: Path, release: Release) -> Path:
    """Returns the executable."""
    files = sample_files(release)
    ours = (folder / f"{NAME}_Data" / "stand_in").is_dir()
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir()) and not ours):
        raise InputError(f"{folder} exists and is not empty.", "Name a new or empty folder.")
    # The user may have tuned the config of an earlier sample.
    write_folder(
        {k: v for k, v in files.items() if k != CONFIG or not (folder / k).exists()}, folder
    )
    return folder / f"{NAME}.x86_64"


def sample_files(release: Release) -> FileSet:
    old_format = release.trainer.startswith("0.16.")
    facts = {
        "unity_package": release.unity_package,
        "communicator_api": release.communicator_api or "1.5.0",
        "image_layout": release.image_layout,
    }
    # Before 2019.3 a build had no UnityPlayer.so.
    unity_version = f"{max(release.min_unity or '2022.3', '2019.4')}.0f1"
    scene = scene_files(unity_version, [behavior_parameters(NAME, observations=6, actions=2)])
    data = {
        "app.info": File(f"Fleet\n{NAME}".encode()),
        "boot.config": File(b"wait-for-native-debugger=0\nhdr-display-enabled=0\n"),
        **{name: File(content) for name, content in scene.items()},
        # With --camera, its code adds one, as a game's may.
        "Managed/Assembly-CSharp.dll": File(_PLACEHOLDER + b"CameraSensorComponent\0"),
        "Managed/Unity.ML-Agents.dll": File(_assembly(release, facts["communicator_api"])),
        "MonoBleedingEdge/x86_64/libmonobdwgc-2.0.so": File(_PLACEHOLDER),
        "Plugins/libgrpc_csharp_ext.x64.so": File(_PLACEHOLDER),
        "Resources/unity default resources": File(_PLACEHOLDER),
        "stand_in/build.json": File(json.dumps(facts).encode()),
        **under("stand_in", python_sources(_HERE / "player")),
    }
    return {
        f"{NAME}.x86_64": File(_HERE / "launcher.txt", executable=True),
        "UnityPlayer.so": File(_PLACEHOLDER),
        CONFIG: File(_HERE / ("trainer-0.16.yaml" if old_format else "trainer.yaml")),
        **under(f"{NAME}_Data", data),
    }


def _assembly(release: Release, api: str) -> bytes:
    strings = [API_KEY, api, VERSION_KEY, release.unity_package]
    table = b"".join(bytes([2 * len(s) + 1]) + s.encode("utf-16-le") + b"\0" for s in strings)
    return _PLACEHOLDER + table
