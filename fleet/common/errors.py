"""The errors that users see, and the exit codes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum


class ExitCode(IntEnum):
    FINISHED = 0
    FAILED = 1
    REFUSED = 2
    HOST_NOT_READY = 3
    STOPPED = 4


class FleetError(Exception):
    """A failure with a known cause and a next step. Shown without a traceback."""

    exit_code = ExitCode.FAILED

    def __init__(self, cause: str, fix: str) -> None:
        Exception.__init__(self, cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.cause}\n{self.fix}"


class InputError(FleetError):
    exit_code = ExitCode.REFUSED


class Unreachable(FleetError):
    """A place cannot be asked, and may be gone for good."""


class HostError(Unreachable):
    exit_code = ExitCode.HOST_NOT_READY


def outside_locale(name: str) -> InputError:
    return InputError(
        f"{name!a} has characters that this locale's encoding, {sys.getfilesystemencoding()}, "
        "cannot put in a file's name.",
        "Use a UTF-8 locale, as with LC_ALL=C.UTF-8, or choose a name in plain ASCII.",
    )


@contextmanager
def as_fleet_errors() -> Iterator[None]:
    """Gives the system's own errors a cause and a next step."""
    try:
        yield
    except (FleetError, BrokenPipeError):
        raise
    except UnicodeEncodeError as error:  # A path from a config, or from the record of a run.
        raise outside_locale(error.object[:300]) from error
    except OSError as error:
        if error.filename is None or "space" in str(error.strerror):
            fix = "Check the free disk space and memory."
            raise HostError(f"The system refused: {error}.", fix) from error
        cause = f"Cannot use {str(error.filename)[:300]}: {error.strerror}."
        raise InputError(cause, "Check the path and its permissions.") from error
