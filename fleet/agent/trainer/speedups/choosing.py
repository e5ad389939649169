"""Where each lever is known to be exact."""

from __future__ import annotations

from typing import NamedTuple

_RELEASES = ("0.28.0", "0.29.0", "0.30.0", "1.0.0", "1.1.0")
_RELEASES_WITH_GRAPHS = ("1.0.0", "1.1.0")
# Graphs and Adam's guards rest on interfaces that change between versions.
_TORCH = "2.8."
# Each name, with underscores, is a module of this package.
GRAPHS = ("action graph", "value graph", "update graph")
_BOOKKEEPING = (
    "recording",
    "minibatches",
    "normalizers",
    "discrete actions",
    "messages",
    "parsing",
    "memory",
)


class Setup(NamedTuple):
    # Why the user or the plan wants none, if so.
    off: str | None
    mlagents: str
    torch: str
    device: str = "cpu"
    is_threaded: bool = False
    has_plugin: bool = False

    @property
    def is_known_release(self) -> bool:
        return self.mlagents in _RELEASES


def reasons_against(setup: Setup) -> dict[str, str | None]:
    """By lever, in the order to install them. None for each that is to run."""
    old = f"mlagents {setup.mlagents} has other code"
    every = _first(
        (bool(setup.off), setup.off or ""),
        (not setup.is_known_release, old),
        (setup.has_plugin, "a trainer is a plugin's"),
    )
    other_torch = (
        not setup.torch.startswith(_TORCH),
        f"torch {setup.torch} is not one that it knows",
    )
    old_losses = setup.mlagents not in _RELEASES_WITH_GRAPHS, old
    threaded = setup.is_threaded, "a trainer is threaded"
    on_gpu = setup.device != "cpu"
    graphs = _first(old_losses, other_torch, (on_gpu, "the trainer uses a GPU"), threaded)
    return {
        **dict.fromkeys(_BOOKKEEPING, every),
        "compiler import": every or _first(other_torch),
        **dict.fromkeys(GRAPHS, every or graphs),
        **({"gpu batches": every or _first(old_losses, threaded)} if on_gpu else {}),
    }


def _first(*reasons: tuple[bool, str]) -> str | None:
    return next((reason for holds, reason in reasons if holds), None)
