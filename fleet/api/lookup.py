"""Opens and lists runs that exist."""

from typing import Any

from fleet.api.progress import Callback, CallbackReporter
from fleet.api.run import Run
from fleet.api.search import Search
from fleet.common.errors import as_fleet_errors
from fleet.request.spec import PathName
from fleet.settings.table import CLUSTER_SETTINGS, HOST_SETTINGS


@as_fleet_errors()
def open_run(
    run_id: str,
    *,
    results_dir: PathName | None = None,
    host: str | None = None,
    progress: Callback = None,
    **more: Any,
) -> Run:
    """Looks as `fleet status RUN` does. `more` takes that command's other flags."""
    search = _search(progress, more, results_dir=results_dir, host=host)
    run = Run(search.named(run_id, in_its_place=True), search)
    run.status()  # Raises if there is no such run.
    return run


@as_fleet_errors()
def list_runs(
    *,
    results_dir: PathName | None = None,
    host: str | None = None,
    progress: Callback = None,
    **more: Any,
) -> list[Run]:
    """Those that `fleet status` lists."""
    search = _search(progress, more, results_dir=results_dir, host=host)
    return [Run(run, search) for run in search.listed()]


def _search(progress: Callback, more: dict[str, Any], **given: Any) -> Search:
    if unknown := set(more) - {"settings", *HOST_SETTINGS, *CLUSTER_SETTINGS}:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    return Search.of(given | more, CallbackReporter(progress))
