"""Serves any runs in one TensorBoard: on their host if they share one, and else on this machine."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fleet.agent.run_folder import RECORD_NAME
from fleet.api.comparing import gather
from fleet.api.search import Search
from fleet.common.errors import FleetError, HostError, InputError
from fleet.common.ownership import make_folder
from fleet.places.interface import Place, Run
from fleet.runs.outcomes import stock_runs

_REFRESH_SECONDS = 30


@contextmanager
def tensorboard_for(names: Sequence[str], search: Search) -> Iterator[str]:
    """With no names: all that `fleet status` lists, and mlagents-learn's runs beside them."""
    runs, stock = gather(names, search) if names else _everything(search)
    if not (runs or stock):
        raise InputError("There are no runs to show.", "Try `fleet demo`, or name a run's folder.")
    with tensorboard_of(runs, search, stock) as address:
        yield address


@contextmanager
def tensorboard_of(runs: Sequence[Run], search: Search, stock: dict[str, Path]) -> Iterator[str]:
    """Yields its address."""
    in_their_places = [search.in_its_place(run) for run in runs]
    with ExitStack() as served:
        port = None
        if host := _only_host(in_their_places, search) if not stock else None:
            try:
                port = served.enter_context(host.tensorboard(in_their_places))
                # A host ends its TensorBoard once nobody asks it anything.
                served.enter_context(_repeating(lambda: in_their_places[0].size(RECORD_NAME)))
            except HostError as error:
                search.reporter.warn(f"{error.cause} Showing what is on this machine.")
        if port is None:
            far = [run for place, own in search.by_place(runs).items() if place.name for run in own]
            _collect_live(far)
            served.enter_context(_repeating(lambda: _collect_live(far)))
            folders = [*((run.run_id, run.folder) for run in runs), *stock.items()]
            for _, folder in folders:
                make_folder(folder)  # A queued run has none yet.
            shown = [search.here.open(*it) for it in folders]
            port = served.enter_context(search.here.tensorboard(shown))
        yield f"http://localhost:{port}/"


def _everything(search: Search) -> tuple[list[Run], dict[str, Path]]:
    runs = search.listed()
    folders = set(stock_runs(search.results.resolve())) - {run.folder for run in runs}
    return runs, {it.name: it for it in sorted(folders)}


def _only_host(runs: Sequence[Run], search: Search) -> Place | None:
    first, *others = search.by_place(runs)
    return first if first.name and not first.is_scheduled and not others else None


def _collect_live(runs: list[Run]) -> None:
    """Takes those that have ended off the list."""
    runs[:] = [run for run in runs if run.collect()[0].active]


@contextmanager
def _repeating(work: Callable[[], object]) -> Iterator[None]:
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(_REFRESH_SECONDS):
            with suppress(FleetError, OSError):
                work()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
