"""Snapshots of a virtual environment whose packages are only their metadata."""

import ast
import json
import subprocess
import sys
import venv

import pytest
from notebook import PATH, notebook

from fleet.agent.capture.interpreter import without_login
from fleet.builds.contents import read_contents
from fleet.builds.locating import Player
from tests.support.git import commit_all


@pytest.fixture
def trainer(project):
    """Where the snapshot has to look for it: not on the PATH, and not the Python that captures."""
    prefix, checkout = project.path / "my env", project.path / "ml-agents"
    venv.create(prefix, symlinks=True)
    (checkout / "ml-agents").mkdir(parents=True)
    (checkout / "ml-agents/setup.py").touch()
    commit = commit_all(checkout)
    remote = ["git", "remote", "add", "origin", "https://me:S3CRET@example.invalid/ml-agents"]
    subprocess.run(remote, cwd=checkout, check=True)
    origins = {
        "mlagents-0.31.0.dev0": {
            "url": (checkout / "ml-agents").as_uri(),
            "dir_info": {"editable": True},
        },
        "Petting_Zoo-1.15.0": {
            "url": "https://S3CRET@example.invalid/zoo?token=S3CRET",
            "vcs_info": {"commit_id": "abc"},
        },
        "torch-2.1.0": None,
    }
    site = next(prefix.glob("lib/*/site-packages"))
    for name, origin in origins.items():
        (info := site / f"{name}.dist-info").mkdir()
        (info / "METADATA").write_text("Name: {}\nVersion: {}\n".format(*name.split("-")))
        if origin:
            (info / "direct_url.json").write_text(json.dumps(origin))
    (site / "torch").mkdir()
    (site / "torch/version.py").write_text("__version__ = '2.1.0+cu121'\ncuda: str = '12.1'\n")
    script = prefix / "bin/mlagents-learn"
    script.write_text(f"#!/bin/sh\n'''exec' \"{prefix}/bin/python\" \"$0\"\n")
    script.chmod(0o755)
    return prefix, commit


def test_snapshot_is_of_the_python_that_trains_and_has_no_secret(
    fleet, project, trainer, monkeypatch
):
    prefix, commit = trainer
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=":")
    monkeypatch.setenv("HF_TOKEN", "S3CRET")
    monkeypatch.setenv("https_proxy", "http://me:S3CRET@127.0.0.1:9")
    monkeypatch.setattr("fleet.agent.capture.snapshot._trainers_running", list)
    assert fleet("capture", "--out", "s.json")[0] == 0
    text = (project.path / "s.json").read_text()
    found = json.loads(text)

    assert "S3CRET" not in text and found["variables"]["proxy"] is True
    assert found["python"]["executable"] == str(prefix / "bin/python")
    source = found["packages"]["mlagents"]
    assert (source["commit"], source["subdirectory"]) == (commit, "ml-agents")
    assert (source["url"], source["editable"]) == ("https://example.invalid/ml-agents", True)
    assert found["packages"]["petting-zoo"]["commit"] == "abc"
    assert found["torch"] == {"version": "2.1.0+cu121", "cuda": "12.1"}
    assert found["system"]["glibc"] and found["cpu"]["online"] and found["limits"]["open_files"]
    ours = read_contents(Player.of(project.path / "build/BallBalance.x86_64"))
    assert found["build"] == {"executable": "BallBalance.x86_64", "sha256": ours.sha256}


def test_libraries_are_those_that_the_builds_binaries_get(fleet, project, trainer):
    with open(sys.executable, "rb") as binary:
        (project.path / "build/UnityPlayer.so").write_bytes(binary.read())
    found = json.loads(fleet("capture", "--python", trainer[0] / "bin/python", "--env", "build")[1])
    assert found["libraries"]["libc.so.6"].startswith("libc")


def test_cell_needs_only_the_standard_library_and_is_in_the_notebook(fleet, project, trainer):
    cell = fleet("capture", "--cell")[1]
    ast.parse(cell, feature_version=(3, 7))
    # Another test's mlagents-learn may be running.
    cell = cell.replace("PYTHON = None", f"PYTHON = '{trainer[0]}/bin/python'")
    subprocess.run([sys.executable, "-I", "-S", "-"], input=cell, text=True, check=True)
    fleet("capture", "--python", trainer[0] / "bin/python", "--out", "ours.json")
    found = json.loads(fleet("diff", "snapshot.json", "ours.json", "--json")[1])
    assert found == {"breaking": [], "other": []}
    assert PATH.read_text() == notebook(), "Run scripts/notebook.py."


def test_environment_off_the_path_is_found_and_several_need_a_choice(
    fleet, project, trainer, monkeypatch
):
    monkeypatch.setattr("fleet.agent.capture.snapshot._trainers_running", list)
    monkeypatch.setattr("fleet.agent.capture.snapshot._PREFIXES", ["*"])
    monkeypatch.setattr("shutil.which", lambda _: None)
    monkeypatch.setenv("HOME", str(project.path))
    assert "mlagents" in json.loads(fleet("capture")[1])["packages"]
    (project.path / "other/bin").mkdir(parents=True)
    (project.path / "other/bin/mlagents-learn").write_text("#!/other/bin/python3.9\n")
    code, _, err = fleet("capture")
    assert code == 2 and "/other/bin/python3.9" in err and "--python" in err


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("https://me:pa/ss@w@host/a?b=c#d", "https://host/a"),
        ("https://host/t/TOKEN/channel/a.conda", "https://host/channel/a.conda"),
        ("ssh://git@host/a", "ssh://git@host/a"),
        ("git@host:a", "git@host:a"),
    ],
)
def test_addresses_lose_their_secrets(url, kept):
    assert without_login(url) == kept
