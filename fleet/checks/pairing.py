"""Which trainers work with which builds. The communicator API alone does not tell."""

from collections.abc import Iterator

from fleet.builds.facts import BuildFacts
from fleet.common.findings import Finding, mismatch, warning
from fleet.common.versions import version_key
from fleet.releases.catalogue import catalogue

_UPGRADE = "Upgrade the project's com.unity.ml-agents to 1.0 or later, and build again."
_PARTNER = "Use the build's own release, which `fleet inspect` names."


def check_api(facts: BuildFacts, *, allowed: bool) -> list[Finding]:
    api = facts.communicator_api
    if api is None or api.startswith("1."):
        return []
    is_old = api.startswith(("API-", "0."))
    cause = f"The build speaks communicator API {api}, which none of Fleet's trainers does."
    return [
        mismatch(
            "api-version-mismatch",
            cause,
            _UPGRADE if is_old else "Upgrade mlagents-fleet.",
            allowed=allowed,
        )
    ]


def check_pairing(facts: BuildFacts, trainer: str, *, allowed: bool) -> Iterator[Finding]:
    if facts.unity_package is None:
        return
    package, python = version_key(facts.unity_package), version_key(trainer)
    pair = f"With Unity package {facts.unity_package} and mlagents {trainer},"
    if package >= (1, 7) and python < (0, 23):
        cause = f"{pair} every action arrives as zero, with no error."
        yield mismatch("zero-actions", cause, _PARTNER, allowed=allowed)
    if package == (1, 0, 8) and python >= (0, 26):
        cause = f"{pair} the Unity player refuses the trainer, which then sees only a timeout."
        yield mismatch("trainer-refused", cause, _PARTNER, allowed=allowed)
    if package < (2,) and python >= (0, 26):
        yield warning(
            "model-not-importable",
            f"{pair} training works, but the model does not import into that package.",
            "Upgrade the project to package 2.0 or later before you use the model.",
        )
    if (package >= (3,)) != (python >= (1,)):
        cameras = facts.camera_sensors
        seen = f" The scenes have {cameras} camera sensors." if cameras else ""
        yield warning(
            "image-layout-mismatch",
            f"{pair} camera and grid observations fail, since the two order "
            f"an image's axes differently.{seen}",
            f"Vector observations work. For any others: {_PARTNER[0].lower()}{_PARTNER[1:]}",
        )
    yield from _check_capabilities(facts, trainer, pair)


def _check_capabilities(facts: BuildFacts, trainer: str, pair: str) -> Iterator[Finding]:
    """Warns of the features that are lost when the trainer's API is older than the build's."""
    row = next(it for it in catalogue() if it.python_package == trainer)
    ours, theirs = (
        version_key(it or "1.5.0") for it in (row.communicator_api, facts.communicator_api)
    )
    lacking = [
        what
        for since, what in [
            ((1, 2), "pictures of more than three channels are sent uncompressed"),
            ((1, 3), "mixed continuous and discrete actions are rejected"),
            ((1, 5), "group rewards are ignored, and buffer sensors throw"),
        ]
        if ours < since <= theirs
    ]
    if lacking:
        yield warning("missing-capabilities", f"{pair} {'; '.join(lacking)}.", _PARTNER)


def threaded_with_cuda(where: str, *, allowed: bool) -> Finding:
    cause = f"{where}: with `threaded: true` on CUDA, mlagents 1.1.0 mixes devices and fails."
    return mismatch("tensor-device-mismatch", cause, "Set `threaded: false`.", allowed=allowed)
