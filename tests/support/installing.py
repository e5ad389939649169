"""Installs Fleet as a user would, outside the checkout."""

import subprocess
import sys

from tests.support.project import REPOSITORY


def built_wheel(folder):
    command = [sys.executable, "-m", "build", "--wheel", "--outdir", folder, REPOSITORY]
    subprocess.run(command, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def installed_command(source, folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", source], check=True)
    return folder / "bin/fleet"
