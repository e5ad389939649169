"""Runs every check of a run: of the request, the run's folder, and each host."""

from collections.abc import Sequence
from dataclasses import replace

from fleet.checks.findings import Finding, noting_errors
from fleet.checks.host import check_plan
from fleet.cli.places import Place
from fleet.runs.local_start import ThisMachine
from fleet.runs.plan import Plan
from fleet.runs.request import Request


def check_run(
    place: Place, request: Request, *, thorough: bool
) -> tuple[list[Plan], list[Finding]]:
    """Unless thorough, no other machine is troubled for a request that is already refused."""
    plans, findings = [], list(request.findings)

    def may_ask() -> bool:
        errors = [it for it in findings if it.is_error]
        is_unreachable = any(it.id == "host-not-ready" for it in errors)
        return isinstance(place, ThisMachine) or not errors or (thorough and not is_unreachable)

    if may_ask():
        with noting_errors(findings):
            place.check(request)
    if may_ask():
        with noting_errors(findings):
            plans = place.plans(request)
    return plans, list(dict.fromkeys([*findings, *findings_of(plans)]))


def findings_of(plans: Sequence[Plan]) -> list[Finding]:
    found = []
    for index, plan in enumerate(plans):
        host = f"{plan.settings.hosts[index].name}: " if plan.settings.hosts else ""
        found += [replace(it, cause=host + it.cause) for it in check_plan(plan)]
    return found
