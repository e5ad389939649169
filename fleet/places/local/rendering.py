"""Writes a run as a Compose project."""

from pathlib import Path

from fleet.common.errors import InputError
from fleet.common.ownership import owner
from fleet.common.progress import Reporter
from fleet.common.shell_words import quoted
from fleet.images.builder import DEFAULT_BASE
from fleet.images.stages import Base
from fleet.plan.accepting import accept_alone
from fleet.plan.plan import Plan, make_plan
from fleet.request.request import Request
from fleet.runtimes.compose import check_target, unknown_host, write_compose
from fleet.runtimes.docker_runtime import DockerRuntime
from fleet.runtimes.interface import Unusable


def render_compose(
    request: Request, out: Path, push: bool, reporter: Reporter
) -> tuple[Plan, list[Path]]:
    if push:
        raise InputError("Compose builds its own images.", "Drop --push.")
    check_target(out)
    try:
        docker = DockerRuntime(reporter)
    except Unusable:
        plan = make_plan(request, unknown_host("{}:{}".format(*owner())))
        base = Base(request.settings.base_image or request.overrides.base_image or DEFAULT_BASE)
    else:
        plan = make_plan(request, docker.facts())
        # Compose could not bootstrap the base if it turned out to have no registry.
        base = docker.base(plan)
    (plan,) = accept_alone([plan], reporter)
    files = write_compose(plan, base, out)
    reporter.note(f"Train with: docker compose -f {quoted(str(out / 'compose.yaml'))} up")
    return plan, files
