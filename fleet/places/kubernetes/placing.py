"""The parts of a pod's spec that decide which node it gets, and how it reaches a GPU there."""

from collections.abc import Sequence

from fleet.places.kubernetes.api import Manifest
from fleet.settings.table import Settings

_ANY_NODE = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
# GKE mounts the driver here, and leaves it to the pod to look there.
_DRIVER = "/usr/local/nvidia"
GPU_VARIABLES = {
    "LD_LIBRARY_PATH": f"{_DRIVER}/lib64:{_DRIVER}/lib",
    "PATH": f"/opt/fleet/env/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:{_DRIVER}/bin",
}


def placing(labels: Sequence[str] = (), taints: Sequence[str] = ()) -> Manifest:
    chosen = {key: value for key, _, value in (it.partition("=") for it in labels)}
    return {"nodeSelector": _ANY_NODE | chosen, "tolerations": list(map(_toleration, taints))}


def placing_of_trainer(settings: Settings, *, has_gpu: bool) -> Manifest:
    labels = [*settings.node_selector, *settings.trainer_node_selector]
    spec = placing(labels, [*settings.toleration, *(["nvidia.com/gpu"] if has_gpu else [])])
    return spec | ({"runtimeClassName": settings.runtime_class} if settings.runtime_class else {})


def _toleration(taint: str) -> Manifest:
    label, _, effect = taint.partition(":")
    key, has_value, value = label.partition("=")
    match = {"operator": "Equal", "value": value} if has_value else {"operator": "Exists"}
    return {"key": key, **match, **({"effect": effect} if effect else {})}
