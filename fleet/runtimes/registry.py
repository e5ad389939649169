"""Picks the runtime."""

from collections.abc import Callable

from fleet.common.errors import HostError, InputError
from fleet.common.progress import Reporter
from fleet.runtimes.docker_runtime import DockerRuntime
from fleet.runtimes.engine import EngineUnwell
from fleet.runtimes.interface import Runtime, Unusable
from fleet.runtimes.process_runtime import ProcessRuntime

RUNTIMES: dict[str, Callable[[Reporter], Runtime]] = {
    "docker": DockerRuntime,
    "process": ProcessRuntime,
}


def choose_runtime(wanted: str, reporter: Reporter) -> Runtime:
    try:
        return RUNTIMES["docker" if wanted == "auto" else wanted](reporter)
    except Unusable as problem:
        if wanted != "auto":
            raise InputError(
                f"--runtime {wanted} cannot work: {problem.reason}.", problem.fix
            ) from None
        if isinstance(problem, EngineUnwell):
            raise HostError(f"Cannot use Docker: {problem.reason}.", problem.fix) from None
        try:
            fallback = ProcessRuntime(reporter)
        except Unusable:
            raise InputError(
                f"Fleet needs Docker here, but {problem.reason}.", problem.fix
            ) from None
        reporter.warn(
            f"Using the process runtime, because {problem.reason}. Isolation is weaker: players "
            "run as you, with your files and network, and without CPU or memory limits."
        )
        return fallback


def runtime_named(name: str, reporter: Reporter) -> Runtime:
    """For a run that exists. The images of one on Kubernetes were built here."""
    try:
        return RUNTIMES["docker" if name == "kubernetes" else name](reporter)
    except Unusable as problem:
        raise HostError(f"Cannot reach the run: {problem.reason}.", problem.fix) from None
