"""Fleet's Python API: start, watch, stop and collect runs. See docs/api.md.

Only the names below are public. The modules of this package are the command line's too.
"""

from fleet.api.checking import CheckResult, check
from fleet.api.lookup import list_runs, open_run
from fleet.api.progress import Progress
from fleet.api.run import Run, StillRunning
from fleet.api.starting import start, start_many
from fleet.api.status import Behavior, Crash, Diagnosis, Environment, HistoryPoint, Limit, RunStatus
from fleet.common.errors import FleetError, HostError, InputError
from fleet.common.findings import Finding, Refusal
from fleet.request.spec import RunSpec
from fleet.runs.lookup import NoSuchRun

__all__ = [
    "Behavior",
    "CheckResult",
    "Crash",
    "Diagnosis",
    "Environment",
    "Finding",
    "FleetError",
    "HistoryPoint",
    "HostError",
    "InputError",
    "Limit",
    "NoSuchRun",
    "Progress",
    "Refusal",
    "Run",
    "RunSpec",
    "RunStatus",
    "StillRunning",
    "check",
    "list_runs",
    "open_run",
    "start",
    "start_many",
]
