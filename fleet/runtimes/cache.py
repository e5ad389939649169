"""The process runtime's stand-ins for images: folders in the cache, named by their inputs."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from fleet.agent.scratch import remove_tree
from fleet.common.download_settings import ca_bundle, without_passwords
from fleet.common.errors import HostError
from fleet.common.file_lock import locked
from fleet.common.filesets import File, FileSet, fingerprint, write_folder
from fleet.common.locations import cache_dir, shipped
from fleet.common.progress import Reporter
from fleet.images.graphics_packages import missing_packages
from fleet.images.recipes import WHEEL_OPTIONS
from fleet.releases.locks import Lock, Packages, for_installer
from fleet.runtimes.own_packages import system_name, unpack_debugger, unpack_graphics

Command = Sequence[str]

_VERIFY = "verify_trainer.py"
_STEP_SECONDS = 2 * 3600
# On a host, py-rattler is only on this process's path. PYTHONPATH would reach the release's Python.
_WITH_THIS_PATH = (
    "import runpy, sys; sys.path[:] = {path!r}; runpy.run_path({script!r}, None, '__main__')"
)


def isolated_variables(python: Path | None = None) -> dict[str, str]:
    """This process's variables, less those that would mix another Python into the release's."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PYTHON", "CONDA_", "VIRTUAL_ENV"))
    }
    if python:
        variables["PATH"] = f"{python / 'bin'}{os.pathsep}{variables.get('PATH', os.defpath)}"
    return variables | {"PYTHONNOUSERSITE": "1"}


class Cache:
    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._root = cache_dir() / "process"
        self.built: list[str] = []

    def python(self, lock: Lock) -> tuple[Path, Path]:
        """What the releases of a family share, and on top of it the trainer's own environment.

        That has all that a player needs too.
        """
        parts = lock.parts("trainer")
        common, own = _installer(parts.conda, parts.pip), _installer([], parts.own)
        title = f"Installing Python and the packages for mlagents {lock.mlagents}"
        shared = self._ensure(
            f"python-{fingerprint(common)}", lambda prefix: self._install(title, common, prefix)
        )
        own = {**own, **lock.wheels, _VERIFY: File(shipped("images") / "scripts" / _VERIFY)}

        def install(prefix: Path) -> None:
            title, python = f"Installing mlagents {lock.mlagents}", f"{prefix}/bin/python"
            venv = [f"{shared}/bin/python", "-m", "venv", "--system-site-packages", "--without-pip"]
            wheels = [python, "-m", "pip", "install", *WHEEL_OPTIONS, *lock.wheels]
            after = [*([wheels] if lock.wheels else []), [python, _VERIFY]]
            self._install(title, own, prefix, before=[[*venv, str(prefix)]], after=after)

        name = f"mlagents-{lock.mlagents}-{lock.variant}-{fingerprint(own, shared.name)}"
        return shared, self._ensure(name, install)

    def copy(self, kind: str, files: FileSet) -> Path:
        """A run keeps its own version of these files, whatever happens to the originals."""

        def write(folder: Path) -> None:
            write_folder(files, folder)
            for name, file in files.items():
                (folder / name).chmod(file.mode & 0o555)

        return self._ensure(f"{kind}-{fingerprint(files)}", write)

    def graphics(self, *, vulkan: bool) -> Path | None:
        """What this machine lacks of Xvfb, Mesa and the X libraries. None if nothing is needed."""
        missing = missing_packages(vulkan=vulkan)
        # Other systems keep their libraries elsewhere, and Fleet cannot fetch for them.
        if not missing or not shutil.which("apt-get"):
            return None

        def unpack(folder: Path) -> None:
            with self._reporter.step("Unpacking Xvfb and Mesa from the system's packages"):
                unpack_graphics(missing, folder)

        return self._ensure(f"graphics-{system_name()}-{fingerprint({}, *missing)}", unpack)

    def debugger(self) -> Path | None:
        """gdb, for a machine that has none. None if it cannot be had."""

        def unpack(folder: Path) -> None:
            with self._reporter.step("Unpacking gdb from the system's packages"):
                unpack_debugger(folder)

        folder = self._ensure(f"debugger-{system_name()}", unpack)
        if (folder / "usr/bin/gdb").is_file():
            return folder
        self._reporter.warn("Cores will have no backtraces until gdb is installed on this machine.")
        return None

    def prune(self, unused_since: float, spared: Collection[str]) -> list[str]:
        removed = []
        for folder in sorted(path for path in self._root.glob("*") if path.is_dir()):
            with locked(folder.name, self._reporter):
                mark = _ready_mark(folder)
                unused = not mark.exists() or mark.stat().st_mtime < unused_since
                if unused and str(folder) not in spared:
                    mark.unlink(missing_ok=True)
                    remove_tree(folder)
                    removed.append(str(folder))
        return removed

    def _ensure(self, name: str, make: Callable[[Path], None]) -> Path:
        folder = self._root / name
        with locked(name, self._reporter):
            if not (_ready_mark(folder).exists() and folder.is_dir()):
                _ready_mark(folder).unlink(missing_ok=True)
                remove_tree(folder)
                # Made in place, since a conda environment cannot be moved.
                folder.mkdir(parents=True)
                try:
                    make(folder)
                except BaseException:
                    remove_tree(folder)
                    raise
                self.built.append(str(folder))
            _ready_mark(folder).touch()
        return folder

    def _install(
        self,
        title: str,
        sources: FileSet,
        prefix: Path,
        before: Sequence[Command] = (),
        after: Sequence[Command] = (),
    ) -> None:
        variables = isolated_variables() | {"PIP_REQUIRE_VIRTUALENV": "0"}
        if bundle := ca_bundle():
            variables |= {"PIP_CERT": str(bundle), "REQUESTS_CA_BUNDLE": str(bundle)}
        runner = _WITH_THIS_PATH.format(path=sys.path, script="install_lock.py")
        install = [sys.executable, "-c", runner, "packages.json", str(prefix), "downloads"]
        with tempfile.TemporaryDirectory(dir=cache_dir()) as work, self._reporter.step(title):
            write_folder(sources, Path(work))
            for command in [*before, install, *after]:
                self._run(title, command, Path(work), variables)

    def _run(self, title: str, command: Command, work: Path, variables: Mapping[str, str]) -> None:
        output: deque[str] = deque(maxlen=15)
        with subprocess.Popen(
            command,
            cwd=work,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            deadline = threading.Timer(_STEP_SECONDS, process.kill)
            deadline.start()
            try:
                for line in process.stdout or ():
                    output.append(without_passwords(line.decode(errors="replace").rstrip()))
                    self._reporter.detail(output[-1])
                process.wait()
            finally:
                deadline.cancel()
                process.kill()
        if process.returncode:
            raise HostError(
                f"{title} failed:\n" + "\n".join(f"  {line}" for line in output),
                f"Check the network (docs/images.md) and the free space in {cache_dir()}.",
            )


def _installer(conda: Packages, pip: Packages) -> FileSet:
    script = File(shipped("images") / "scripts" / "install_lock.py")
    return {"packages.json": File(for_installer(conda, pip)), "install_lock.py": script}


def _ready_mark(folder: Path) -> Path:
    """Exists once the folder is whole. Its time is that of the last use."""
    return folder.with_name(f"{folder.name}.ready")
