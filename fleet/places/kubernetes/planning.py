"""Plans a run for a cluster, whose nodes Fleet has no right to see. No I/O."""

from dataclasses import replace

from fleet.common.errors import InputError
from fleet.places.kubernetes.parts import TRAINER_UID
from fleet.plan.plan import HostFacts, Plan, make_plan
from fleet.releases.gpus import Card
from fleet.request.request import Request

# With no --variant, a torch for cards from Ampere on is taken.
_LIKELY_CAPABILITY = 8.0


def cluster_plan(request: Request) -> Plan:
    settings = request.settings
    if not settings.registry:
        raise InputError(
            "Kubernetes pulls its images from a registry, and none is named.",
            "Add --registry, such as registry.example.com/team, after `docker login`.",
        )
    if settings.graphics == "gpu":
        raise InputError("On Kubernetes, only the trainer gets GPUs.", "Give --graphics xvfb.")
    count, is_named = _gpu_count(request), settings.variant.startswith("cuda")
    card = Card(0, "cluster's GPU", "999.0", None if is_named else _LIKELY_CAPABILITY)
    cards = [replace(card, index=index) for index in range(count)]
    host = HostFacts(
        runtime="kubernetes",
        system="Kubernetes",
        cpus=None,
        memory=None,
        cards=cards,
        xvfb=True,
        owner=f"{TRAINER_UID}:{TRAINER_UID}",
        is_scheduled=True,
    )
    return make_plan(replace(request, settings=replace(settings, gpus="all")), host)


def _gpu_count(request: Request) -> int:
    gpus = request.settings.gpus
    if "," in gpus:
        raise InputError("Kubernetes chooses the GPUs itself.", "Give --gpus how many you need.")
    if gpus == "all":
        named = (request.settings.variant, request.choices.device or "")
        return any(it.startswith("cuda") for it in named)
    return 0 if gpus == "none" else int(gpus)
