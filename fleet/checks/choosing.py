"""Chooses the trainer for a build and a config."""

from collections.abc import Callable

from fleet.builds.facts import BuildFacts
from fleet.checks.findings import Finding, warning
from fleet.checks.pairing import check_pairing
from fleet.errors import InputError
from fleet.quantities import version_key
from fleet.releases.catalogue import Release, by_unity_package, find_release, nearest_release
from fleet.releases.locks import all_locks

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
    """The build's partner; else the nearest trainer that Fleet has, and that works with both."""
    partner, findings = partner_of(facts)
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
    locked = {lock.mlagents for lock in all_locks()}
    working = sorted((it for it in locked if not problems(it) & barred), key=distance)
    trainer = next(filter(config_fits, working), working[0])
    if trainer == partner.trainer:
        return partner, findings
    pairs = f"Unity package {facts.unity_package} pairs with mlagents {partner.trainer}"
    if trainer == working[0]:
        cause = f"{pairs}. Fleet has no lock for that, and takes {trainer}."
        findings.append(Finding("note", "other-trainer", cause, _NAME_IT))
    else:
        cause = (
            f"{pairs}, but the config is written for {trainer}, so Fleet takes that. "
            "The model may not import into the build's package."
        )
        findings.append(warning("other-trainer", cause, _NAME_IT))
    return find_release(trainer), findings
