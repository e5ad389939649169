"""The step between planning and building: refuses the plans, or says what is about to be done."""

from collections.abc import Sequence
from dataclasses import replace

from fleet.common.findings import Finding, refuse_errors
from fleet.common.progress import Reporter
from fleet.plan.checks import check_plan, check_tracking
from fleet.plan.packages import with_software
from fleet.plan.plan import Plan


def findings_of(plans: Sequence[Plan], runs: int = 1) -> list[Finding]:
    found = []
    for index, plan in enumerate(plans):
        host = f"{plan.settings.hosts[index].name}: " if plan.settings.hosts else ""
        found += [replace(it, cause=host + it.cause) for it in check_plan(plan, runs)]
    return found


def announce(plans: Sequence[Plan], reporter: Reporter) -> None:
    for index, plan in enumerate(plans):
        request, share, hosts = plan.request, plan.share, plan.settings.hosts
        trainer = f"mlagents {plan.lock.mlagents} ({plan.lock.name})"
        parts = [
            *([request.executable.name] if request.executable else []),
            request.release.name,
            *([trainer] if share.has_trainer else []),
            *(card.name for card in plan.host.cards if card.index in plan.trainer_gpus),
            f"environments: {len(share.envs)}, graphics {plan.graphics}",
            f"{plan.host.runtime} runtime",
        ]
        (reporter.about(hosts[index].name) if hosts else reporter).note(", ".join(parts))


def accept(plans: Sequence[Plan], findings: Sequence[Finding], reporter: Reporter) -> list[Plan]:
    """Refuses if anything is an error; else says what is about to be done, and with what."""
    refuse_errors(findings)
    announce(plans, reporter)
    for finding in findings:
        reporter.finding(finding)
    plans = with_software(plans, reporter)
    for finding in check_tracking(plans[0]):
        if finding.id not in {it.id for it in findings}:
            reporter.finding(finding)
    if unmatched := dict.fromkeys(it for plan in plans for it in plan.request.overrides.unmatched):
        reporter.warn("\n  ".join(["These are not as in the snapshot:", *unmatched]))
    return plans


def accept_alone(plans: Sequence[Plan], reporter: Reporter) -> list[Plan]:
    """For plans that are only built or rendered, so that no run's folder needs checking."""
    return accept(plans, [*plans[0].request.findings, *findings_of(plans)], reporter)
