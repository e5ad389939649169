"""Serves any folders with the TensorBoard of a trainer's software, since Fleet has none itself."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fleet.agent.run_folder import RECORD_NAME, read_json
from fleet.common.errors import HostError
from fleet.common.progress import Reporter
from fleet.runs.tickets import all_tickets
from fleet.runtimes.registry import runtime_named

# The name of a runtime, and that of a trainer's software in it.
Software = tuple[str, str]


@contextmanager
def serving(
    folders: Mapping[str, Path], reporter: Reporter, build: Callable[[], Software] | None = None
) -> Iterator[int]:
    """With the software of one of the runs, or else with what `build` makes."""

    def candidates() -> Iterator[Software]:
        yield from _software_of(folders.values())
        yield from [build()] if build else []

    with ExitStack() as served:
        for runtime, trainer in candidates():
            with suppress(HostError, OSError):  # It was pruned, or is another machine's.
                port = served.enter_context(
                    runtime_named(runtime, reporter).tensorboard(trainer, folders)
                )
                break
        else:
            raise HostError("No trainer's software here can run TensorBoard.", "Try `fleet build`.")
        yield port


def _software_of(folders: Collection[Path]) -> list[Software]:
    records = [read_json(it / RECORD_NAME) for it in folders]
    started = [(it["plan"]["runtime"], it["images"]["trainer"]["name"]) for it in records if it]
    queued = [(it.runtime, it.trainer) for it in all_tickets() if Path(it.folder) in folders]
    return list(dict.fromkeys([*started, *queued]))
