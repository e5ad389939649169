"""Programs from conda-forge that tests need, kept in Fleet's cache."""

import asyncio
import shutil
import subprocess

import rattler

from fleet.common.file_lock import locked
from fleet.common.locations import cache_dir
from tests.support.containers import Silent


def conda_prefix(name, specs, pip=(), options=("--no-deps",)):
    prefix = cache_dir() / "test-tools" / name
    with locked(str(prefix), Silent()):
        if not (prefix / ".ready").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_install(specs, prefix))
            if pip:
                command = [prefix / "bin/python", "-m", "pip", "install", *options, *pip]
                subprocess.run(command, check=True)
            (prefix / ".ready").touch()
    return prefix


async def _install(specs, prefix):
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=system)
    await rattler.install(records, prefix, show_progress=False)
