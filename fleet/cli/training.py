"""The steps of `fleet train`, which `fleet demo` shares."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from fleet.cli.checking import check_runs
from fleet.cli.describing import place_of
from fleet.cli.interrupts import Stopper
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.places import Place, accept, place_for
from fleet.cli.run_arguments import AnyRun
from fleet.cli.sizing import choose_num_envs
from fleet.cli.training_arguments import TrainingArguments
from fleet.cli.watching import Watcher, report_end, tensorboard_if, watch
from fleet.common.errors import ExitCode, FleetError, InputError
from fleet.common.findings import Refusal
from fleet.places.ssh.connections import Connections
from fleet.plan.packages import with_software
from fleet.plan.plan import Plan
from fleet.plan.seeds import for_seed, seed_arguments
from fleet.request.request import Request
from fleet.runs.status import Status
from fleet.settings import values as quantities
from fleet.settings.table import converted


def add_training_options(parser: Parser) -> None:
    parser.add_argument("--seeds", metavar="1,2,3", help="one run for each, as RUN/seed-N")
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--detach", action="store_true", help="return once the run has started")
    how.add_argument("--tensorboard", action="store_true", help="serve it on localhost meanwhile")


def train(given: TrainingArguments, output: Output) -> int:
    if given.own.tensorboard and given.settings.runtime == "kubernetes":
        raise InputError(
            "TensorBoard cannot follow a run on Kubernetes.",
            "`fleet attach RUN --tensorboard` collects the run, and shows it as it is then.",
        )
    with Connections(output) as connections:
        if given.settings.num_envs == quantities.AUTO_ENVS:
            count = choose_num_envs(given, requests_of(given), connections, output)
            given = replace(given, settings=replace(given.settings, num_envs=count))
        seeds, requests = _seeds(given), requests_of(given)
        place = place_for(given.settings, connections)
        checked, findings = check_runs(place, requests, thorough=False)
        each = [accept(checked[0], findings, output)]
        each += [with_software(plans, output) for plans in checked[1:]]
        for turn, seed in enumerate(seeds):
            each[turn][0] = for_seed(each[turn][0], seed, turn)
        place.prepare(each[0])
        with Stopper(output) as stopper:
            _launch_each(place, each, stopper, output)
            if given.own.detach and not stopper.interrupted:
                statuses = _detach(stopper.runs, output)
            else:
                statuses = _follow(stopper, output, given.own.tensorboard, bool(seeds))
        statuses = [
            status if status.active else run.collect_if_ours(status)
            for run, status in zip(stopper.runs, statuses, strict=True)
        ]
    return _report(statuses, output, given.own.json, as_list=bool(seeds))


def _seeds(given: TrainingArguments) -> list[int]:
    return converted(quantities.seeds, given.own.seeds, "--seeds") if given.own.seeds else []


def requests_of(given: TrainingArguments) -> list[Request]:
    seeds, request = _seeds(given), given.request()
    if not seeds:
        return [request]
    if "seed" in request.player_options or any(
        it.startswith("--seed=") for it in request.arguments
    ):
        raise InputError("--seeds and --seed conflict.", "Keep one of the two.")
    if len(seeds) > 1 and given.settings.link_port and len(given.settings.hosts) > 1:
        raise InputError("Several runs cannot share one --link-port.", "Start them one by one.")
    return [given.request(seed_arguments(request.choices.run_id, seed)) for seed in seeds]


def _launch_each(
    place: Place, each: Sequence[Sequence[Plan]], stopper: Stopper, output: Output
) -> None:
    """If one run fails to start, those before it go on, and the user is told so."""
    run_ids = [plans[0].request.choices.run_id for plans in each]
    for index, plans in enumerate(each):
        if stopper.runs and stopper.interrupted:
            return
        try:
            stopper.runs.append(place.launch(plans))
        except Exception as failure:
            if not index:
                raise
            going = " ".join(
                f"{name} was started and goes on: watch it with `fleet attach {name}`, "
                f"or end it with `fleet stop {name}`."
                for name in map(shlex.quote, run_ids[:index])
            )
            told = f"Not started: {', '.join(run_ids[index:])}. {going}"
            if isinstance(failure, FleetError) and not isinstance(failure, Refusal):
                failure.fix += f"\n{told}"  # There it is in the answer of --json too.
            else:
                output.warn(told)
            raise


def _detach(runs: Sequence[AnyRun], output: Output) -> list[Status]:
    statuses = [run.status() for run in runs]
    for status in statuses:
        name = shlex.quote(status.run_id)
        if folder := status.record.get("set_aside"):
            output.note(f"The earlier models and checkpoints are in {place_of(status, folder)}.")
        output.note(f"Started. Watch with `fleet attach {name}`; end with `fleet stop {name}`.")
    return statuses


def _follow(stopper: Stopper, output: Output, tensorboard: bool, grouped: bool) -> list[Status]:
    watchers = [
        Watcher(run, output.about(run.folder.name) if grouped else output, from_launch=True)
        for run in stopper.runs
    ]
    with tensorboard_if(tensorboard, stopper.runs[0], output, levels_up=grouped):
        watch(watchers, output, stopper.act)
    return [watcher.status for watcher in watchers]


def _report(statuses: list[Status], output: Output, as_json: bool, *, as_list: bool) -> int:
    ended = [status for status in statuses if not status.active]
    for status in ended:
        report_end(status, output)
    if as_json:
        documents = [status.as_json() for status in statuses]
        print_json(documents if as_list else documents[0])
    codes = {status.exit_code for status in ended}
    return ExitCode.FAILED if ExitCode.FAILED in codes else max(codes, default=ExitCode.FINISHED)
