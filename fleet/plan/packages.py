"""Gives plans the locks that the user's overrides call for. Each is solved once, and then kept."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace

from fleet import __version__
from fleet.agent.run_folder import read_json, write_json
from fleet.common.file_lock import locked
from fleet.common.filesets import fingerprint
from fleet.common.locations import cache_dir
from fleet.common.progress import Reporter
from fleet.plan.plan import Plan
from fleet.releases.gpus import objection
from fleet.releases.locks import Parts
from fleet.software.overrides import Overrides


def with_software(plans: Sequence[Plan], reporter: Reporter) -> list[Plan]:
    wanted = [it.share.has_trainer and it.request.overrides.change_packages for it in plans]
    pairs = zip(plans, wanted, strict=True)
    return [_resolved(plan, reporter) if is_wanted else plan for plan, is_wanted in pairs]


def _resolved(plan: Plan, reporter: Reporter) -> Plan:
    lock, overrides, unwanted = plan.lock, plan.request.overrides, _unwanted_torch(plan)
    inputs = [__version__, lock.packages("trainer"), replace(overrides, wheels={}), unwanted]
    folder = cache_dir() / "software" / f"lock-{fingerprint(overrides.wheels, ascii(inputs))}"
    with locked(folder.name, reporter):
        if not (kept := read_json(folder / "lock.json")):
            from fleet.software.solving import Solver  # Slow to import.

            with reporter.step("Finding the trainer's packages"):
                parts, unmatched = Solver(lock, overrides, unwanted).solve()
            folder.mkdir(parents=True, exist_ok=True)
            write_json(
                folder / "lock.json", kept := {"parts": asdict(parts), "unmatched": unmatched}
            )
        os.utime(folder)  # For `fleet prune`.
    left = Overrides(
        base_image=overrides.base_image, unmatched=overrides.unmatched + kept["unmatched"]
    )
    lock = replace(lock, trainer=Parts(**kept["parts"]), wheels=overrides.wheels)
    return replace(plan, lock=lock, request=replace(plan.request, overrides=left))


def _unwanted_torch(plan: Plan) -> str | None:
    torch, variant = plan.request.overrides.pins.get("torch"), plan.lock.variant
    if not torch or variant == "cpu":
        return None
    cards = [card for card in plan.host.cards if card.index in plan.trainer_gpus]
    return objection(torch, cards) or (None if variant == "cuda" else f"the variant is {variant}")
