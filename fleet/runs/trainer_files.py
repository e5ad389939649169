"""Tells from their names which files of a run folder a trainer wrote, and which are models."""

import re
from collections.abc import Collection

from fleet.agent.job import WORK_FOLDER
from fleet.agent.run_folder import INFERENCE, PREVIOUS

_MODEL = re.compile(r"\.(onnx|nn|pt|pb|hdf5|npz)$|\.ckpt[^/]*$|(^|/)checkpoint$")
_BEHAVIOR_MARK = re.compile(r"([^/]+)/(checkpoint(\.pt)?|events\.out\.tfevents[^/]*)")
_OUTPUT_FOLDERS = ("fleet/", "run_logs/", "models/", "summaries/", f"{WORK_FOLDER}/")


def is_model(name: str) -> bool:
    """Checkpoints count too. So does all output of the user's own trainer, which has any name."""
    is_own_trainers = name.removeprefix(f"{PREVIOUS}/").startswith(f"{WORK_FOLDER}/")
    return is_own_trainers or bool(_MODEL.search(name) and not name.startswith(f"{INFERENCE}/"))


def written_by_run(names: Collection[str]) -> set[str]:
    """Leaves out what the user has probably added, such as notes or a renamed model."""
    behaviors = {found[1] for name in names if (found := _BEHAVIOR_MARK.fullmatch(name))}
    exported = {f"{behavior}.{ending}" for behavior in behaviors for ending in ("onnx", "nn")}
    return {
        name
        for name in names
        if name in exported
        or name == "configuration.yaml"
        or name.startswith(_OUTPUT_FOLDERS)
        or (name.split("/")[0] in behaviors and (is_model(name) or ".tfevents" in name))
    }
