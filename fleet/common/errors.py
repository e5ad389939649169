"""The errors that users see, and the exit codes."""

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
        super().__init__(f"{cause}\n{fix}")
        self.cause = cause
        self.fix = fix


class InputError(FleetError):
    exit_code = ExitCode.REFUSED


class HostError(FleetError):
    exit_code = ExitCode.HOST_NOT_READY
