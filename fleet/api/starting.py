"""Starts runs: request, plan, prepare, launch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from fleet.api.arguments import remembering_arguments
from fleet.api.checking import check_runs
from fleet.api.progress import Callback, CallbackReporter
from fleet.api.run import Run
from fleet.api.search import Search
from fleet.api.sizing import with_num_envs
from fleet.common.errors import FleetError, InputError, as_fleet_errors
from fleet.common.progress import Reporter
from fleet.common.shell_words import quoted
from fleet.places import interface
from fleet.plan.accepting import accept
from fleet.plan.packages import with_software
from fleet.plan.plan import Plan
from fleet.plan.seeds import for_seed
from fleet.request.arguments import Arguments
from fleet.request.spec import RunSpec
from fleet.runs.differences import changes_between
from fleet.runs.status import Status
from fleet.runtimes.interface import Prepared


@dataclass(frozen=True)
class Ready:
    """A run that has been checked and built."""

    place: interface.Place
    plans: list[Plan]
    prepared: list[Prepared | None]


@as_fleet_errors()
def start(spec: RunSpec, *, progress: Callback = None) -> Run:
    """Checks, builds and starts a run, and returns once it is going."""
    return _start([spec], CallbackReporter(progress), only_one=True)[0]


@as_fleet_errors()
def start_many(specs: RunSpec | Iterable[RunSpec], *, progress: Callback = None) -> list[Run]:
    """Starts a run for each spec, or for each of its seeds. None starts until all are built."""
    each = [specs] if isinstance(specs, RunSpec) else specs
    return _start(each, CallbackReporter(progress), only_one=False)


def _start(specs: Iterable[RunSpec], reporter: Reporter, *, only_one: bool) -> list[Run]:
    ready, searches = list[Ready](), list[Search]()
    for arguments in [remembering_arguments(it, reporter) for it in specs]:
        if only_one and arguments.seeds:
            raise InputError("With seeds, a spec stands for several runs.", "Use start_many.")
        search = Search(arguments.settings, {}, reporter)
        own = make_ready(arguments, search.place, reporter)
        ready += own
        searches += [search for _ in own]
    pairs = zip(launch_each(ready), searches, strict=True)
    return [Run(run, search, was_started=True) for run, search in pairs]


def make_ready(arguments: Arguments, place: interface.Place, reporter: Reporter) -> list[Ready]:
    """One run for each seed. They share their software."""
    arguments = with_num_envs(arguments, place, reporter)
    requests = arguments.requests(reporter)
    (first, *others), findings = check_runs(place, requests, thorough=False)
    each = [accept(first, findings, reporter), *(with_software(it, reporter) for it in others)]
    for turn, seed in enumerate(arguments.seeds):
        each[turn][0] = for_seed(each[turn][0], seed, turn)
    if not arguments.seeds and arguments.last_plan:  # It may be one of a group of seeds.
        first_player_seed = arguments.last_plan.get("first_player_seed")
        each[0][0] = replace(each[0][0], first_player_seed=first_player_seed)
    _say_what_changed(arguments, each[0][0], reporter)
    prepared = place.prepare(each[0])
    return [Ready(place, plans, prepared) for plans in each]


def _say_what_changed(arguments: Arguments, plan: Plan, reporter: Reporter) -> None:
    if plan.request.choices.resume and not plan.request.choices.inference:
        last = arguments.last_plan or Status.read(plan.request.folder).of_training.record.get(
            "plan"
        )
        if changes := last and changes_between(last, plan.summary()):
            reporter.note("\n  ".join(["Changed since its last launch:", *changes]))


def launch_each(ready: Sequence[Ready]) -> Iterator[interface.Run]:
    """If one run fails to start, those before it go on, and the error says so."""
    run_ids = [it.plans[0].request.choices.run_id for it in ready]
    for index, it in enumerate(ready):
        try:
            with as_fleet_errors():
                run = it.place.launch(it.plans, it.prepared)
        except FleetError as failure:
            if not index:
                raise
            going = " ".join(
                f"{name} was started and goes on: watch it with `fleet attach {name}`, "
                f"or end it with `fleet stop {name}`."
                for name in map(quoted, run_ids[:index])
            )
            failure.fix += f"\nNot started: {', '.join(run_ids[index:])}. {going}"
            raise
        yield run
