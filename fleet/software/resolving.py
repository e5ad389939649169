"""Gives plans the locks that the user's wishes call for. Each is solved once, and then kept."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace

from fleet import __version__
from fleet.agent.run_folder import read_json, write_json
from fleet.filesets import fingerprint
from fleet.locations import cache_dir
from fleet.releases.gpus import objection
from fleet.releases.locks import Parts
from fleet.reporting import Reporter
from fleet.runs.plan import Plan
from fleet.software.wishes import Wishes
from fleet.turns import taking_turns


def with_software(plans: Sequence[Plan], reporter: Reporter) -> list[Plan]:
    wanted = [it.share.has_trainer and it.request.wishes.change_packages for it in plans]
    pairs = zip(plans, wanted, strict=True)
    return [_resolved(plan, reporter) if is_wanted else plan for plan, is_wanted in pairs]


def _resolved(plan: Plan, reporter: Reporter) -> Plan:
    lock, wishes, unwanted = plan.lock, plan.request.wishes, _unwanted_torch(plan)
    inputs = [__version__, lock.packages("trainer"), replace(wishes, wheels={}), unwanted]
    folder = cache_dir() / "software" / f"lock-{fingerprint(wishes.wheels, ascii(inputs))}"
    with taking_turns(folder.name, reporter):
        if not (kept := read_json(folder / "lock.json")):
            from fleet.software.solving import Solver  # Slow to import.

            with reporter.step("Finding the trainer's packages"):
                parts, unmatched = Solver(lock, wishes, unwanted).solve()
            folder.mkdir(parents=True, exist_ok=True)
            write_json(
                folder / "lock.json", kept := {"parts": asdict(parts), "unmatched": unmatched}
            )
        os.utime(folder)  # For `fleet prune`.
    left = Wishes(base_image=wishes.base_image, unmatched=wishes.unmatched + kept["unmatched"])
    lock = replace(lock, trainer=Parts(**kept["parts"]), wheels=wishes.wheels)
    return replace(plan, lock=lock, request=replace(plan.request, wishes=left))


def _unwanted_torch(plan: Plan) -> str | None:
    torch, variant = plan.request.wishes.pins.get("torch"), plan.lock.variant
    if not torch or variant == "cpu":
        return None
    cards = [card for card in plan.host.cards if card.index in plan.trainer_gpus]
    return objection(torch, cards) or (None if variant == "cuda" else f"the variant is {variant}")
