"""What a check has found, and the refusal that lists it all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from fleet.common.errors import ExitCode, FleetError, HostError, InputError


@dataclass(frozen=True)
class Finding:
    # error or warning. An error stops the run.
    severity: str
    id: str
    cause: str
    fix: str

    @property
    def is_error(self) -> bool:
        return self.severity == "error"


def error(name: str, cause: str, fix: str) -> Finding:
    return Finding("error", name, cause, fix)


def warning(name: str, cause: str, fix: str) -> Finding:
    return Finding("warning", name, cause, fix)


def mismatch(name: str, cause: str, fix: str, *, allowed: bool) -> Finding:
    """An error that the user may overrule."""
    if allowed:
        return warning(name, cause, fix)
    return error(name, cause, f"{fix} --allow-mismatch tries it all the same.")


class Refusal(FleetError):
    """Lists all that the checks found. Make one with `refusal`."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self.findings = sorted(dict.fromkeys(findings), key=lambda it: not it.is_error)
        super().__init__(self.findings[0].cause, self.findings[0].fix)
        self.args = (self.findings,)  # So that it can be pickled, as by a pool of processes.


class InputRefusal(Refusal, InputError):
    pass


class HostRefusal(Refusal, HostError):
    pass


def refusal(findings: Sequence[Finding]) -> Refusal:
    only_hosts = all(it.id.startswith("host-") for it in findings if it.is_error)
    return (HostRefusal if only_hosts else InputRefusal)(findings)


@contextmanager
def noting_errors(findings: list[Finding]) -> Iterator[None]:
    """Lets the checks go on past a step that fails."""
    try:
        yield
    except Refusal as refused:
        findings += refused.findings
    except FleetError as failure:
        is_hosts = failure.exit_code == ExitCode.HOST_NOT_READY
        findings.append(
            error("host-not-ready" if is_hosts else "bad-input", failure.cause, failure.fix)
        )


def refuse_errors(findings: Sequence[Finding]) -> None:
    if any(finding.is_error for finding in findings):
        raise refusal(findings)
