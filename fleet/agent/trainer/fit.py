"""Compares the shapes in a checkpoint with those of a new policy, and names what changed."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Dict, Tuple

# By each tensor's name. A layer's shape has its outputs first, as in torch.
Shapes = Dict[str, Tuple[int, ...]]

_ACTIONS = re.compile(r"action_model|distribution|^policy/(mu|log_std|dense(_\d+)?)(/|$)")
_FIRST_LAYER = re.compile(
    r"network_body\.(_body_endoder|linear_encoder)\.seq_layers\.0\.weight$"
    r"|main_graph_0/hidden_0/kernel$"
)
_NORMALIZER = re.compile(r"running_(mean|variance)")
_CAMERA = re.compile(r"conv|\.sequential\.")
_CAMERA_OUTPUT = re.compile(r"processors\.\d+\.dense\.0\.weight$|flat_encoding/hidden_0/kernel$")


@dataclass
class Fit:
    # How the policy differs from the checkpoint's. Empty if it loads whole.
    changes: list[str] = field(default_factory=list)
    # The other parts that start anew.
    lost: list[str] = field(default_factory=list)


def policy_changes(saved: Shapes, now: Shapes) -> list[str]:
    """Each is `observations`, `actions` or `network`, perhaps with the sizes."""
    differing = {name for name in {*saved, *now} if saved.get(name) != now.get(name)}
    if not differing:
        return []
    changes: dict[str, str] = {}
    for name in sorted(differing):
        before, after = saved.get(name), now.get(name)
        if _ACTIONS.search(name) and _outputs(name, before) != _outputs(name, after):
            changes["actions"] = ""
        elif before and after and _FIRST_LAYER.search(name):
            changes.update(_first_layer_changes(before, after, any(map(_CAMERA.search, now))))
        elif before and after and _is_of_observations(name, before, after):
            changes.setdefault("observations", "")
    if not changes or any(_is_of_network(name, saved, now) for name in differing):
        changes.setdefault("network", "")
    return [kind + sizes for kind, sizes in sorted(changes.items())]


def _outputs(name: str, shape: tuple[int, ...] | None) -> int | None:
    """The spread of continuous actions has the shape (1, actions)."""
    return shape[-1 if name.endswith("log_sigma") else 0] if shape else None


def _first_layer_changes(
    before: tuple[int, ...], after: tuple[int, ...], has_camera: bool
) -> dict[str, str]:
    changes = {}
    if before[0] != after[0]:
        changes["network"] = f" (hidden_units was {before[0]}, and is {after[0]})"
    # A camera adds as many inputs as there are hidden units.
    if before[1] != after[1] and not (has_camera and changes):
        changes["observations"] = f" ({before[1]} inputs then, {after[1]} now)"
    return changes


def _is_of_observations(name: str, before: tuple[int, ...], after: tuple[int, ...]) -> bool:
    is_input_layer = _CAMERA.search(name) or _CAMERA_OUTPUT.search(name)
    return bool(_NORMALIZER.search(name) or (is_input_layer and before[1:] != after[1:]))


def _is_of_network(name: str, saved: Shapes, now: Shapes) -> bool:
    """A hidden layer or a memory that only one side has."""
    return (name in saved) != (name in now) and bool(re.search("seq_layers|hidden_|lstm", name))
