"""Prints what differs between two run folders, as JSON. Usage: compare_runs.py FOLDER FOLDER

It runs on the trainer's Python, and compares bytes: checkpoints, models, replay buffers and
TensorBoard's values.
"""

import json
import sys
from pathlib import Path

import h5py
import numpy
import torch
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader


def leaves(value, name):
    if isinstance(value, (dict, list, tuple)):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, f"{name}/{key}")
    elif isinstance(value, (torch.Tensor, numpy.ndarray)):
        array = numpy.asarray(value)
        yield name, (array.dtype, array.shape, array.tobytes())
    else:
        yield name, value


def contents(folder):
    found = {}
    for path in sorted([*folder.glob("*.onnx"), *folder.glob("Ball*/*")]):
        name = str(path.relative_to(folder))
        if path.suffix == ".pt":
            found.update(leaves(torch.load(path), name))
        elif path.suffix == ".onnx":
            found[name] = path.read_bytes()
        elif path.suffix == ".hdf5":
            with h5py.File(path, "r") as file:
                found.update(leaves({key: file[key][()] for key in file}, name))
        elif "tfevents" in name:
            for event in LegacyEventFileLoader(str(path)).Load():
                for value in event.summary.value:
                    if not value.tag.startswith("Hyperparameters"):
                        key = f"{path.parent.name}/tensorboard/{value.tag}@{event.step}"
                        found[key] = value.SerializeToString()
    return found


ours, theirs = (contents(Path(folder)) for folder in sys.argv[1:])
different = [name for name in {**ours, **theirs} if ours.get(name) != theirs.get(name)]
print(json.dumps({"compared": list(theirs), "different": different}))
