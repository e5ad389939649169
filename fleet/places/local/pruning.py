"""Frees the disk of what Fleet made and no live run needs. Never touches results."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from fleet.agent.scratch import remove_tree
from fleet.common.errors import FleetError
from fleet.common.locations import cache_dir
from fleet.common.progress import Reporter
from fleet.places.local.queueing import remove_dead_queues
from fleet.places.local.run import LocalRun
from fleet.runs.entries import all_entries
from fleet.runs.tickets import all_tickets
from fleet.runtimes.registry import RUNTIMES, runtime_named


@dataclass
class Pruned:
    runs: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


def prune(unused_days: float, reporter: Reporter) -> Pruned:
    pruned = Pruned()
    remove_dead_queues()
    spared = {name for ticket in all_tickets() if ticket.is_waiting for name in ticket.uses}
    for entry in all_entries():
        if entry.elsewhere:
            continue
        # A run counts as live if it is another machine's, or its runtime cannot be asked.
        with suppress(FleetError):
            run = LocalRun(Path(entry.folder), reporter)
            if not (run.is_of_another_machine or run.status().active):
                if not entry.cleared:
                    pruned.runs.append(entry.run_id)
                if not Path(entry.folder).exists():
                    entry.delete()
                continue
        spared.update(entry.uses)
    kinds = ("builds", "configs", "kits", "pace", "sent", "software")
    for path in [it for kind in kinds for it in sorted(cache_dir().glob(f"{kind}/*"))]:
        if path.stat().st_mtime < time.time() - unused_days * 86400:
            remove_tree(path) if path.is_dir() else path.unlink()
            if not path.exists():
                pruned.removed.append(str(path))
    for name in RUNTIMES:
        try:
            runtime = runtime_named(name, reporter)
        except FleetError:
            continue
        pruned.removed += runtime.prune(time.time() - unused_days * 86400, spared)
    return pruned
