"""Runs stock `mlagents-learn` from the Python that the process runtime uses."""

import json
import shutil
import socket
import subprocess

from fleet.cli.output import Output
from fleet.releases.locks import Lock
from fleet.runtimes.cache import Cache, isolated_variables
from tests.support.project import REPOSITORY


class Stock:
    def __init__(self, project, release="1.1.0"):
        self._project = project
        self._prefix = Cache(Output()).python(Lock(release, "cpu"))[-1]
        # The seed of Python's hashes decides in which order behaviours and teams are set up.
        self.variables = {**isolated_variables(self._prefix), "PYTHONHASHSEED": "0"}

    def python(self, *words):
        done = subprocess.run(
            [self._prefix / "bin/python", *words],
            cwd=self._project.path,
            env=self.variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def train(self, run_id, *words, player="", program=("-m", "mlagents.trainers.learn")):
        # Its players write into the build, and Fleet would take that for a rebuild.
        path = self._project.path
        shutil.copytree(path / "build", path / "copy", dirs_exist_ok=True)
        words = ["--env=copy/BallBalance", f"--run-id={run_id}", f"--base-port={_port()}", *words]
        words += [] if "--camera" in player else ["--no-graphics"]
        return self.python(*program, "trainer.yaml", *words, "--env-args", *player.split())

    def assert_equal(self, ours, theirs):
        """Returns the names of all that was compared."""
        script = REPOSITORY / "tests/trainers/compare_runs.py"
        found = json.loads(self.python(script, f"results/{ours}", f"results/{theirs}"))
        assert not found["different"], found["different"][:20]
        for part in (".onnx", "checkpoint.pt/Policy", "/exp_avg", "tensorboard/Losses/Policy Loss"):
            assert any(part in name for name in found["compared"]), part
        return found["compared"]


def _port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
