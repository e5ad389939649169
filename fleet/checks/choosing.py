"""Chooses the trainer for a build and a config."""

from collections.abc import Callable

from fleet.builds.facts import BuildFacts
from fleet.checks.pairing import check_pairing
from fleet.common.errors import InputError
from fleet.common.findings import Finding, warning
from fleet.common.versions import version_key
from fleet.releases.catalogue import Release, by_unity_package, find_release, nearest_release
from fleet.releases.locks import trainers

_NAME_IT = "--release names another; `fleet releases` lists them."


def partner_of(facts: BuildFacts) -> tuple[Release | None, list[Finding]]:
    package = facts.unity_package
    if package is None or version_key(package) < (1,):
        return None, []
    if known := by_unity_package(package):
        return known, []
    nearest = nearest_release(package)
    cause = (
        f"Fleet does not know Unity package {package}, and treats it as {nearest.unity_package}."
    )
    return nearest, [warning("unknown-package", cause, _NAME_IT)]


def choose_release(
    facts: BuildFacts, config_fits: Callable[[str], bool]
) -> tuple[Release, list[Finding]]:
    """The release that matches the build, else the nearest that suits both build and config."""
    partner = partner_of(facts)[0]
    if partner is None:
        raise InputError(
            "Cannot tell which ML-Agents package the build was made with.",
            "Name its release, as in --release release_22; `fleet releases` lists them.",
        )
    wanted = version_key(partner.trainer)

    def problems(trainer: str) -> set[str]:
        found = check_pairing(facts, trainer, allowed=False)
        return {"error" if it.is_error else it.id for it in found}

    def distance(trainer: str) -> tuple[object, ...]:
        version = version_key(trainer)
        return (
            bool(problems(trainer) - {"model-not-importable"}),
            version < wanted,
            [abs(ours - theirs) for ours, theirs in zip(version, wanted, strict=True)],
        )

    barred = {"error", *([] if facts.surely_has_no_cameras else ["image-layout-mismatch"])}
    working = sorted((it for it in trainers() if not problems(it) & barred), key=distance)
    return release_for(facts, next(filter(config_fits, working), partner.trainer), "the config is")


def release_for(
    facts: BuildFacts, trainer: str, what: str = "the snapshot or the source is"
) -> tuple[Release, list[Finding]]:
    partner, findings = partner_of(facts)
    if partner and partner.trainer == trainer:
        return partner, findings
    if partner:
        cause = (
            f"Unity package {facts.unity_package} pairs with mlagents {partner.trainer}, but "
            f"{what} of {trainer}, so Fleet takes that. "
            "The model may not import into the build's package."
        )
        findings.append(warning("other-trainer", cause, _NAME_IT))
    return find_release(trainer), findings
