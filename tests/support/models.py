"""Looks at the models in a run folder."""

import hashlib
import os
import subprocess
from contextlib import contextmanager

import pytest

MODEL_SUFFIXES = (".onnx", ".nn", ".pt", ".index", ".data-00000-of-00001")


def digests(folder, *, leaving_out=()):
    """Of every file, by its name from the folder."""
    names = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return {
        name: hashlib.sha256(path.read_bytes()).hexdigest()
        for name, path in names.items()
        if path.is_file() and not name.startswith(tuple(leaving_out))
    }


def models(folder):
    every = digests(folder, leaving_out=["fleet/"])
    return {name: digest for name, digest in every.items() if name.endswith(MODEL_SUFFIXES)}


def change_settings(project, **changes):
    """Sets each where the release keeps it."""
    config = project.config()
    if "behaviors" not in config:
        config["default"].update(changes)
    else:
        behavior = config["behaviors"]["BallBalance"]
        for name, value in changes.items():
            is_of_network = name in ("hidden_units", "num_layers")
            section = "hyperparameters" if name == "learning_rate" else None
            section = "network_settings" if is_of_network else section
            (behavior.setdefault(section, {}) if section else behavior)[name] = value
    project.write_config(config)


@contextmanager
def small_disk(folder, megabytes):
    if os.getuid():
        pytest.skip("needs root, to mount a small disk")
    folder.mkdir()
    subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "small", folder], check=True
    )
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(path, leaving=0):
    free = os.statvfs(path.parent)
    with open(path, "wb", buffering=0) as file:
        try:
            file.write(bytes(free.f_bavail * free.f_frsize - leaving))
            while not leaving:
                file.write(bytes(512))
        except OSError:
            pass
