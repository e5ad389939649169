import asyncio
import os

import pytest
import rattler

from fleet.places.ssh.kits import known_pythons


async def install_python(version, prefix):
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [f"python {version}.*"], virtual_packages=system)
    await rattler.install(records, prefix, show_progress=False)


@pytest.mark.long
def test_host_with_the_newest_python_is_provisioned_and_trains(laptop, lab, run_id):
    newest = known_pythons()[-1]
    asyncio.run(install_python(newest, lab.folder / "lab1" / run_id))
    lab.shell("lab1", f"ln -s /lab/{run_id}/bin/python3 /usr/local/bin/")
    try:
        assert lab.shell("lab1", "python3 --version").startswith(f"Python {newest}")
        assert "Nothing to change" in laptop.fleet("provision", "lab1").stderr
        laptop.sample()
        push = ("push", "--images", "--host=lab1", "--env=build", "--no-graphics")
        laptop.fleet(*push, DOCKER_HOST=os.environ.get("DOCKER_HOST", ""))
        status = laptop.json(*laptop.train_words(run_id, "--host=lab1"))
        assert status["state"] == "finished" and status["models"]
    finally:
        lab.shell("lab1", "rm /usr/local/bin/python3")
