"""Runs every check of a run: of the request, the run's folder, and each host."""

from collections.abc import Sequence
from dataclasses import replace

from fleet.cli.places import Place
from fleet.common.findings import Finding, noting_errors
from fleet.places.local.place import LocalPlace
from fleet.plan.checks import check_plan
from fleet.plan.plan import Plan
from fleet.request.request import Request


def check_runs(
    place: Place, requests: Sequence[Request], *, thorough: bool
) -> tuple[list[list[Plan]], list[Finding]]:
    """Checks runs that are to go at the same time. Returns each one's plans, and all findings.

    Unless thorough, no other machine is troubled once anything is refused.
    """
    findings = [finding for request in requests for finding in request.findings]

    def may_ask() -> bool:
        errors = [it for it in findings if it.is_error]
        is_unreachable = any(it.id == "host-not-ready" for it in errors)
        return isinstance(place, LocalPlace) or not errors or (thorough and not is_unreachable)

    for request in requests:
        if may_ask():
            with noting_errors(findings):
                place.check(request)
    each: list[list[Plan]] = []
    if may_ask():
        with noting_errors(findings):
            each = [place.plans(request) for request in requests]
    # The runs differ only in their seeds, so the first speaks for all of them on each host.
    findings += findings_of(each[0], len(requests)) if each else []
    return each or [[] for _ in requests], list(dict.fromkeys(findings))


def findings_of(plans: Sequence[Plan], runs: int = 1) -> list[Finding]:
    found = []
    for index, plan in enumerate(plans):
        host = f"{plan.settings.hosts[index].name}: " if plan.settings.hosts else ""
        found += [replace(it, cause=host + it.cause) for it in check_plan(plan, runs)]
    return found
