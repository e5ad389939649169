"""Reads what the probes of `fleet check --deep` printed, and judges it. No I/O."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from fleet.common.findings import Finding, error, warning
from fleet.plan.plan import Plan

SOFTWARE_RENDERER = re.compile(r"llvmpipe|softpipe|lavapipe|swiftshader|software", re.IGNORECASE)
_DRIVER_FIX = "Check `nvidia-smi` there; `fleet provision` installs the driver and the toolkit."
_DRAWING_FIX = "With a GPU, check its driver. If the agents have no cameras, add --no-graphics."
# Each trial's role, its title, and the next step if it fails.
TRIALS = {
    "trainer": ("trainer", "The trainer", "Check --pip and --from. Else report this as a fault."),
    "cuda": ("trainer", "CUDA", f"{_DRIVER_FIX} To train on the CPU, add --gpus none."),
    "opengl": ("player", "OpenGL", _DRAWING_FIX),
    "vulkan": ("player", "Vulkan", _DRAWING_FIX),
    "crash-dump": ("player", "Crash dumps", "Training works without them."),
}


@dataclass(frozen=True)
class Trial:
    # None on this machine.
    host: str | None
    name: str
    # None if the run does not need it, so that it was not tried.
    ok: bool | None
    text: str


def trials_of(plan: Plan, host: str | None, printed: Mapping[str, str]) -> Iterator[Trial]:
    unneeded = {
        "cuda": not plan.trainer_gpus and "the trainer gets no GPU",
        "opengl": not plan.xvfb and "the Unity players get no graphics",
        "vulkan": not plan.vulkan and "the build does not need it",
    }
    for name, (role, _, _) in TRIALS.items():
        if role in printed and (why := unneeded.get(name)):
            yield Trial(host, name, None, why)
        elif role in printed:
            yield Trial(host, name, *_outcome(name, printed[role]))


def finding_of(trial: Trial, plan: Plan) -> Finding | None:
    _, title, fix = TRIALS[trial.name]
    lead, name = f"{trial.host}: " if trial.host else "", f"host-{trial.name}"
    if trial.ok is False:
        severity = warning if trial.name == "crash-dump" else error
        return severity(name, f"{lead}{title} failed: {trial.text.rstrip('.')}.", fix)
    if trial.ok and plan.graphics == "gpu" and SOFTWARE_RENDERER.search(trial.text):
        return warning(name, f"{lead}Despite --graphics gpu, {title} is in software.", _DRIVER_FIX)
    return None


def _outcome(name: str, printed: str) -> tuple[bool, str]:
    for line in reversed(printed.splitlines()):
        with suppress(ValueError, LookupError, TypeError):
            if (found := json.loads(line))["name"] == name:
                return bool(found["ok"]), str(found["text"])
    return False, f"it did not start ({' '.join(printed.split())[-500:]})"
