import json
import os
import secrets
import socket
import subprocess

import docker
import pytest

from fleet.common.errors import InputError
from fleet.common.filesets import File
from fleet.images.builder import ImageBuilder
from fleet.images.stages import Stage
from tests.support.containers import Silent
from tests.support.project import FLEET


def test_broken_credential_store_stops_neither_a_build_nor_a_pull(engine, tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text(json.dumps({"credsStore": "absent"}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    builder = ImageBuilder(docker.from_env(), Silent())
    values = {"target": f"/{secrets.token_hex(4)}"}
    stage = Stage("store", "", "files", {"parent": builder.base()}, {"a": File(b"")}, values)
    try:
        assert builder.ensure(stage)
    finally:
        builder._remove(stage.tag)
    with socket.create_server(("127.0.0.1", 0)) as closed:
        registry = f"127.0.0.1:{closed.getsockname()[1]}"
    with pytest.raises(InputError, match="cannot be pulled"):
        builder.base(f"{registry}/debian")


def test_folder_that_the_engine_cannot_see_is_named_before_any_build(engine, project):
    if os.getuid():
        pytest.skip("needs root, to mount")
    project.sample()
    # The engine is outside this namespace, so for it the mount is not there.
    script = 'mount -t tmpfs none "$FLEET_STATE_DIR" && exec "$@"'
    check = [*FLEET, "check", "--json", "--env=build", "--runtime=docker"]
    command = ["unshare", "--mount", "sh", "-c", script, "sh", *check]
    done = subprocess.run(command, cwd=project.path, env=project.variables, capture_output=True)
    (found,) = [it for it in json.loads(done.stdout)["findings"] if it["severity"] == "error"]
    assert (done.returncode, found["id"]) == (3, "host-folders")
    assert str(project.state) in found["cause"] and "FLEET_STATE_DIR" in found["fix"]
