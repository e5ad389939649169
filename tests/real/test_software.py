"""Trainers from snapshots and freezes, with added packages, and from sources."""

import shutil

import pytest

from fleet.releases.locks import Lock
from fleet.runtimes.cache import Cache
from tests.support.conda_tools import conda_prefix
from tests.support.containers import Silent, run_in
from tests.support.freezes import PINS, colab_freeze
from tests.support.git import commit_all
from tests.support.plugins import write_plugin
from tests.support.project import read_json

SETUP = """
from setuptools import find_namespace_packages, setup
setup(name="{name}", version="1.2.0.dev0", packages=find_namespace_packages(), **{more})
"""


def installed(run):
    found = read_json(run.path / "fleet/snapshot.json")
    return {name: it["version"] for name, it in found["packages"].items()}


def write_checkout(project):
    """Of the installed release, laid out as its repository is, and marked."""
    prefix = Cache(Silent()).python(Lock("1.1.0", "cpu"))[-1]
    site, checkout = next(prefix.glob("lib/*/site-packages")), project.path / "checkout"
    for folder, module in [("ml-agents", "mlagents"), ("ml-agents-envs", "mlagents_envs")]:
        info = site / f"{module}-1.1.0.dist-info"
        lines = (info / "METADATA").read_text().replace("==1.1.0", "==1.2.0.dev0").splitlines()
        more = {"install_requires": [it[15:] for it in lines if it.startswith("Requires-Dist: ")]}
        if module == "mlagents":
            more["entry_points"] = (info / "entry_points.txt").read_text()
        shutil.copytree(site / module, checkout / folder / module)
        (checkout / folder / "setup.py").write_text(SETUP.format(name=module, more=more))
    with (checkout / "ml-agents/mlagents/trainers/learn.py").open("a") as learn:
        learn.write("print('From the checkout')\n")
    return checkout


@pytest.mark.long
def test_plugin_and_ml_agents_from_git_train(project):
    write_plugin(project)
    checkout = write_checkout(project)
    source = f"git+{checkout.as_uri()}@{commit_all(checkout)}"
    project.train("own", "--runtime", "process", "--pip", "./plugin", "--mlagents-source", source)

    run = project.run("own")
    assert "From the checkout" in run.log and "The plugin updates, at 1,000" in run.log
    assert "Not used, since ML-Agents is built from source" in run.log
    assert installed(run)["mlagents"] == "1.2.0.dev0"
    assert installed(run)["grpcio"] == Lock("1.1.0", "cpu").parts("trainer").versions["grpcio"]
    refused = project.train("no", "--pip", "numpy==1.0.99", expect=2).stderr
    assert "cannot be had together" in refused and "numpy" in refused


@pytest.mark.long
def test_images_take_apt_packages_a_plugin_and_a_checkout(engine, project):
    write_plugin(project)
    write_checkout(project)
    (project.path / "fleet.yaml").write_text(
        "apt: [jq]\npip: [./plugin]\nmlagents_source: ./checkout"
    )
    project.train("own")
    run = project.run("own")
    assert "From the checkout" in run.log and "The plugin updates" in run.log
    for image in run.record["images"].values():
        assert "jq-" in run_in(engine, image["name"], ["jq", "--version"], project.path)


@pytest.mark.long
@pytest.mark.timeout(3000)
def test_environment_with_unusual_pins_is_rebuilt_from_its_snapshot(engine, project):
    conda = ["python ==3.9.16", "pytorch ==1.10.2 cpu*", "numpy ==1.21.2", "pip ==23.1.2"]
    pins = [
        "protobuf==3.19.4",
        "grpcio==1.47.5",
        "tensorboard==2.9.1",
        "Pillow==9.0.1",
        "six==1.15.0",
    ]
    pins += [
        "mlagents==0.30.0",
        "setuptools==65.5.0",
        "attrs==21.4.0",
        "h5py==3.6.0",
        "tqdm==4.64.0",
    ]
    prefix = conda_prefix("unusual", conda, pip=pins, options=[])
    project.sample("0.30.0")
    project.fleet("capture", "--python", prefix / "bin/python", "--out", "made.json")
    built = project.json(
        "build", "trainer.yaml", "--env", "build", "--no-graphics", "--from", "made.json"
    )
    assert built["unmatched"] == []

    project.fleet("capture", "--image", built["images"]["trainer"]["name"], "--out", "image.json")
    project.train("again", "--from", "made.json")
    assert (project.run("again").path / "BallBalance.onnx").is_file()
    for other in ("image.json", "again"):
        found = project.json("diff", "made.json", other)
        listed = {it["what"]: it for it in found["breaking"] + found["other"]}
        kept = [it for it in listed.values() if it["what"].startswith("packages.") and it["b"]]
        assert [it["what"] for it in kept] == ["packages.zstandard"] and "python" not in listed
        assert listed["packages.tqdm"]["b"] is None
    assert "build.sha256" not in listed


@pytest.mark.long
@pytest.mark.timeout(3000)
def test_freeze_of_600_lines_gives_a_working_image(engine, project):
    project.sample()
    (project.path / "freeze.txt").write_text(colab_freeze())
    shown = project.train("colab", "--from", "freeze.txt").stderr

    run = project.run("colab")
    versions = installed(run)
    assert (run.path / "BallBalance.onnx").is_file() and len(versions) < 90
    assert all(versions[name.lower().replace("_", "-")] == it for name, it in PINS.items())
    assert versions["torch"].startswith("2.1.2")
    unmatched = run.record["plan"]["unmatched"]
    assert [it.partition(":")[0] for it in unmatched] == [
        "cloudpickle",
        "six 1.16.99",
        "torch 2.1.2+cu121",
    ]
    assert all(it in shown for it in unmatched) and "S3CRET" not in shown + str(run.record)
