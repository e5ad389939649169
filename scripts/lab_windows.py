"""A Windows laptop: conda-forge's Windows CPython under Wine, in a container.

It has Fleet from this checkout, and neither Docker nor `ssh`. The checkout and the lab's folder
are on its drive Z:, at their own paths.
"""

import asyncio
import shlex
import shutil
from pathlib import Path

import rattler
from docker import DockerClient
from docker.types import Mount
from lab_parts import HERE, LABEL, lab_id, lab_image, remove_containers

from fleet.cli.output import Output
from fleet.common.download_settings import ca_bundle, index_variables, proxy_arguments
from fleet.common.file_lock import locked
from fleet.common.filesets import File, fingerprint
from fleet.common.locations import cache_dir
from fleet.software.pypi import run_uv

PYTHON = "3.13"
_FOR_TESTS = ["hypothesis", "pytest", "pytest-timeout", "pytest-xdist"]
_PROJECT = HERE.parent / "pyproject.toml"


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


class LabWindows:
    def __init__(self, folder: Path, engine: DockerClient) -> None:
        self.folder = folder.resolve()
        self._own = self.folder / "windows"
        # Runs python.exe in the current folder.
        self.python = self._own / "python"
        self._engine = engine
        self._id = f"{lab_id(self.folder)}-windows"
        version = fingerprint({"project": File(_PROJECT)}, PYTHON, *_FOR_TESTS)
        self._installed = cache_dir() / "software" / f"windows-{version}"

    def up(self) -> None:
        image = lab_image(self._engine, "Wine", File(HERE / "labwindows/Dockerfile"))
        self._install_python()
        self.down()
        self._own.mkdir(parents=True)
        variables = {
            "WINEPATH": r"Z:\python;Z:\python\Library\bin",
            "PYTHONPATH": windows_path(HERE.parent),
            "XDG_RUNTIME_DIR": "/tmp",
            # Wine lacks a part of the certificate store that pip would use.
            "PIP_USE_DEPRECATED": "legacy-certs",
            "PYTHONPYCACHEPREFIX": r"C:\pycache",
            **index_variables(),
            **proxy_arguments(),
        }
        if bundle := ca_bundle():
            variables["PIP_CERT"] = windows_path(Path(shutil.copy(bundle, self._own / "ca.pem")))
        laptop = self._engine.containers.run(
            image,
            ["sleep", "infinity"],
            name=f"fleet-lab-{self._id}",
            labels={LABEL: self._id},
            environment=variables,
            mounts=[
                Mount("/wine", None),
                Mount("/python", str(self._installed), "bind", True),
                Mount(str(HERE.parent), str(HERE.parent), "bind", True),
                Mount(str(self.folder), str(self.folder), "bind"),
            ],
            init=True,
            detach=True,
        )
        status, output = laptop.exec_run(["wineboot", "--init"])
        if status:
            raise RuntimeError(f"Wine did not start:\n{output!r}")
        start = f'docker exec --interactive --workdir "$PWD" {shlex.quote(str(laptop.name))}'
        self.python.write_text(f'#!/bin/sh\nexec {start} wine /python/python.exe "$@"\n')
        self.python.chmod(0o755)

    def down(self) -> None:
        remove_containers(self._engine, self._id)
        shutil.rmtree(self._own, ignore_errors=True)

    def _install_python(self) -> None:
        output, prefix = Output(), self._installed
        with locked(prefix.name, output):
            if (prefix / "ready").exists():
                return
            with output.step(f"Installing Python {PYTHON} for Windows"):
                asyncio.run(_install_conda(prefix))
                system = ["--python-platform=windows", f"--python-version={PYTHON}"]
                wanted = [f"--requirements={_PROJECT}", *_FOR_TESTS]
                target = f"--target={prefix}/Lib/site-packages"
                run_uv(["pip", "install", "--only-binary=:all:", *system, target, *wanted], prefix)
            (prefix / "ready").touch()


async def _install_conda(prefix: Path) -> None:
    system = rattler.Subdir("win-64")
    records = await rattler.solve(
        ["conda-forge"], [f"python {PYTHON}.*"], platforms=[system, "noarch"]
    )
    await rattler.install(records, prefix, platform=system, show_progress=False)
