"""Runs what `fleet render --out out` wrote."""

import secrets
import subprocess

from tests.support.conda_tools import conda_prefix
from tests.support.project import RunFiles


def compose_up(project, run_id):
    prefix = conda_prefix("compose", ["docker-compose >=2"])
    compose = [next(prefix.rglob("docker-compose")), "--project-name", f"t{secrets.token_hex(4)}"]
    out = project.path / "out"
    try:
        done = subprocess.run([*compose, "up"], cwd=out, capture_output=True, text=True)
    finally:
        subprocess.run([*compose, "down", "--volumes"], cwd=out, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return RunFiles(out / "results" / run_id)
