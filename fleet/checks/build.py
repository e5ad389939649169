"""Checks that a build is whole, for Linux, and able to train."""

from collections.abc import Iterator

from fleet.builds.binaries import platform_of, start_of
from fleet.builds.contents import GRPC_LIBRARY
from fleet.builds.facts import LINUX
from fleet.builds.inspection import Inspection
from fleet.common.findings import Finding, error, mismatch, warning
from fleet.common.versions import version_key

_MAKE_LINUX_BUILD = (
    "In Unity Hub, add the module Linux Build Support (Mono) to the project's editor. In File > "
    "Build Settings (or Build Profiles), switch to Linux, and build into an empty folder."
)
_COPY_WHOLE = "Copy the whole folder that Unity built, with its names as they were."
_SYSTEMS = {"windows": "a Windows build", "macos": "a macOS build", "linux": "not built for x86-64"}


def check_build(build: Inspection, *, release_given: bool, allow_mismatch: bool) -> list[Finding]:
    """With --release, the executable may be any Linux program and need not be Unity's."""
    player, facts = build.player, build.facts
    if facts.platform not in (*LINUX, None):
        system = _SYSTEMS[str(facts.platform).partition("-")[0]]
        found = [
            error("wrong-platform-build", f"{player.executable} is {system}.", _MAKE_LINUX_BUILD)
        ]
    else:
        found = list(_check_files(build, release_given))
    if facts.has_ml_agents is False:
        found.append(
            (warning if release_given else error)(
                "no-ml-agents",
                f"{player.executable.name} was built with no ML-Agents package.",
                "Add com.unity.ml-agents and an agent to the project, and build again.",
            )
        )
    if facts.backend == "il2cpp":
        # From 4.1.0 such a build compiles. Whether it then trains is not known.
        may_work = allow_mismatch or version_key(facts.unity_package or "0") >= (4, 1)
        found.append(
            mismatch(
                "il2cpp",
                "The build uses IL2CPP, under which ML-Agents is not known to reach a trainer.",
                "In Player Settings, set Scripting Backend to Mono, and build again.",
                allowed=may_work,
            )
        )
    return found


def _check_files(build: Inspection, release_given: bool) -> Iterator[Finding]:
    player, facts, files = build.player, build.facts, build.contents.files
    if pointers := build.contents.lfs_pointers:
        more = f", and so are {len(pointers) - 1} more files" if len(pointers) > 1 else ""
        yield error(
            "git-lfs-pointer",
            f"{player.folder / pointers[0]} is a Git LFS pointer{more}.",
            "Install Git LFS and run `git lfs pull` there. GitHub's zips may leave such files out.",
        )
    start = start_of(player.executable)
    if not player.executable.is_file():
        yield error("executable-missing", f"There is no {player.executable}.", _COPY_WHOLE)
    elif start.startswith(b"#!") and start.partition(b"\n")[0].endswith(b"\r"):
        cause = (
            f"The script {player.executable} has Windows line endings, which Linux cannot start."
        )
        yield error("build-not-executable", cause, "Save it with LF line endings.")
    elif not (start.startswith(b"#!") or platform_of(start) or player.executable.name in pointers):
        cause = f"{player.executable} is not a Linux executable."
        yield error("build-not-executable", cause, "Give --env the build's NAME.x86_64 file.")
        return
    launcher = build.needs.get(player.executable.name)
    loads_engine = bool(launcher and "UnityPlayer.so" in launcher.libraries)
    is_beside_engine = player.executable.suffix == ".x86_64" and "UnityPlayer.so" in files
    if not player.data.is_dir() and (loads_engine or is_beside_engine or not release_given):
        hint = "" if loads_engine else " For a program that is not Unity's, name a --release."
        yield error(
            "data-folder-missing",
            f"There is no {player.data.name} beside {player.executable}.",
            _COPY_WHOLE + hint,
        )
    is_split = version_key(facts.unity_version or "0") >= (2019, 3)
    if (loads_engine or is_split) and "UnityPlayer.so" not in files:
        cause = f"There is no UnityPlayer.so beside {player.executable}."
        yield error("shared-library-missing", cause, _COPY_WHOLE)
    if facts.has_ml_agents and not any(name.endswith(GRPC_LIBRARY) for name in files):
        yield warning(
            "grpc-library-load-failed",
            f"The build has no {GRPC_LIBRARY}, so the Unity player cannot reach a trainer.",
            f"Copy it from the ML-Agents package's Plugins folder to {player.data.name}/Plugins.",
        )
