"""Opens, lists, compares and shows runs that exist."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from fleet.api.comparing import compare_named
from fleet.api.group import Group
from fleet.api.members import Members
from fleet.api.progress import Callback, CallbackReporter
from fleet.api.run import Run
from fleet.api.search import Search
from fleet.api.viewing import tensorboard_for
from fleet.common.errors import as_fleet_errors
from fleet.request.spec import PathName
from fleet.runs.lookup import NoSuchRun
from fleet.runs.ranking import Comparison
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


@as_fleet_errors()
def open_group(
    run_id: str,
    *,
    results_dir: PathName | None = None,
    host: str | None = None,
    progress: Callback = None,
    **more: Any,
) -> Group:
    """The runs whose ids start with `RUN_ID/`, as those of a sweep or of several seeds do."""
    search = _search(progress, more, results_dir=results_dir, host=host)
    if members := Members.find(run_id, search, in_its_place=True):
        return Group(members)
    raise NoSuchRun(f"There is no group called {run_id}.", "`fleet status` lists the runs.")


@as_fleet_errors()
def compare(
    *names: PathName,
    behavior: str | None = None,
    results_dir: PathName | None = None,
    host: str | None = None,
    progress: Callback = None,
    **more: Any,
) -> Comparison:
    """Each name is a run's id, a group's id or a folder, which may be one of mlagents-learn's."""
    with _search(progress, more, results_dir=results_dir, host=host) as search:
        return compare_named(map(str, names), search, behavior)


@contextmanager
def tensorboard(
    *names: PathName,
    results_dir: PathName | None = None,
    host: str | None = None,
    progress: Callback = None,
    **more: Any,
) -> Iterator[str]:
    """Serves the runs for as long as the `with` block lasts, and gives the address."""
    with ExitStack() as served:
        with as_fleet_errors():
            search = served.enter_context(
                _search(progress, more, results_dir=results_dir, host=host)
            )
            address = served.enter_context(tensorboard_for(list(map(str, names)), search))
        yield address


@as_fleet_errors()
def host_load(host: str | None = None, *, progress: Callback = None, **more: Any) -> dict[str, Any]:
    """The document of `fleet status --load --json`."""
    with _search(progress, more, host=host) as search:
        return search.place.load()


def _search(progress: Callback, more: dict[str, Any], **given: Any) -> Search:
    if unknown := set(more) - {"settings", *HOST_SETTINGS, *CLUSTER_SETTINGS}:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    return Search.of(given | more, CallbackReporter(progress))
