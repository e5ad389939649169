"""Chooses a run's torch build and its cards. No I/O."""

from collections.abc import Sequence
from dataclasses import replace

from fleet.common.errors import HostError, InputError
from fleet.common.findings import Finding, warning
from fleet.releases.gpus import Card, objection, objections
from fleet.releases.locks import Lock, find_lock, releases_with
from fleet.request.request import Request

_NO_GPU_FIX = "Check `nvidia-smi`; `fleet provision` installs the driver and Docker's toolkit."


def picked_cards(wanted: str, cards: Sequence[Card]) -> list[Card]:
    """`wanted` is the value of --gpus."""
    if wanted in ("all", "none"):
        return list(cards) if wanted == "all" else []
    by_index = {str(card.index): card for card in cards}
    if not cards:
        raise HostError(f"--gpus is {wanted}, but no GPU can be used.", _NO_GPU_FIX)
    if not set(wanted.split(",")) <= set(by_index):
        there = ", ".join(f"{card.index} ({card.name})" for card in cards)
        raise InputError(f"--gpus is {wanted}, but the GPUs are {there}.", "Choose among those.")
    return [by_index[index] for index in wanted.split(",")]


def graphics_cards(request: Request, cards: Sequence[Card]) -> list[int]:
    if request.settings.graphics != "gpu":
        return []
    if not cards:
        raise HostError("--graphics gpu needs a GPU, and none can be used.", _NO_GPU_FIX)
    return [card.index for card in cards]


def choose_lock(
    request: Request, cards: Sequence[Card], warnings: list[Finding]
) -> tuple[Lock, list[int]]:
    """Returns the lock, and the cards that the trainer gets."""
    lock, gpus = _choose_torch(request, cards, warnings)
    return replace(lock, extra=_extra(request)), gpus


def _extra(request: Request) -> str | None:
    trainer, is_own = request.release.trainer, bool(request.command)
    if request.settings.variant == "rllib" and trainer not in releases_with("rllib"):
        raise InputError(
            f"There is no rllib lock for mlagents {trainer}.",
            f"Add --release {releases_with('rllib')[-1]}.",
        )
    if request.settings.variant == "rllib":
        return "rllib"
    if not is_own or trainer not in releases_with("envs"):
        return None
    return "rllib" if request.overrides.requirement("ray") else "envs"


def _choose_torch(
    request: Request, cards: Sequence[Card], warnings: list[Finding]
) -> tuple[Lock, list[int]]:
    release, device = request.release, request.choices.device or ""
    variant = "auto" if request.settings.variant == "rllib" else request.settings.variant
    if variant == "cpu" and device.startswith("cuda"):
        raise InputError("--variant cpu cannot train on a CUDA device.", "Drop one of the two.")
    lock = find_lock(release, "cpu" if variant == "auto" else variant)
    if variant == "cpu" or device == "cpu":
        return lock, []
    if not cards:
        if device.startswith("cuda"):
            raise HostError(f"The torch device is {device}, but no GPU can be used.", _NO_GPU_FIX)
        if variant != "auto":
            cause = "There is no GPU here, so the CUDA variant will train on the CPU."
            warnings.append(warning("host-gpu", cause, _NO_GPU_FIX))
        return lock, []
    against = {
        name: why
        for name, why in objections(release.trainer, cards).items()
        if variant in ("auto", name)
    }
    torch = request.overrides.pins.get("torch")
    if torch and "cuda" in against and not objection(torch, cards):
        against = {"cuda": None}  # With the snapshot's own torch.
    if suitable := next((name for name, why in against.items() if why is None), None):
        lock = find_lock(release, suitable)
        if lock.is_beyond_bounds and variant == "auto":
            cause = (
                f"No torch that mlagents {lock.mlagents} allows suits the {cards[0].name}, so "
                f"Fleet takes {lock.parts('trainer').versions['torch']}, the variant {suitable}."
            )
            warnings.append(warning("host-gpu", cause, "--variant cpu stays within its bounds."))
        return lock, [card.index for card in cards]
    reason = "; ".join(map(str, against.values())) or "Fleet has only a CPU lock for it"
    problem = f"mlagents {release.trainer} cannot use the {cards[0].name}: {reason}."
    if variant != "auto" or device.startswith("cuda") or request.settings.gpus != "all":
        raise HostError(problem, "Update the driver, choose other --gpus, or add --variant cpu.")
    warnings.append(
        warning(
            "host-gpu",
            f"{problem} Training on the CPU.",
            "Update the driver, or choose another --release.",
        )
    )
    return lock, []
