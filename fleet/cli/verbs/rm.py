from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import AnyRun, Runs, add_run_arguments
from fleet.common.errors import FleetError, HostError, InputError
from fleet.places.kubernetes.api import KubeconfigError
from fleet.places.kubernetes.run import KubernetesRun
from fleet.places.local.run import Run
from fleet.places.ssh.connections import Connections
from fleet.places.ssh.run import SshRun
from fleet.runs.status import Status


def main(parser: Parser, words: list[str]) -> int:
    add_run_arguments(parser, nargs="+")
    parser.add_argument(
        "-f", "--force", action="store_true", help="also if it runs, or was not collected"
    )
    given, output = parser.parse_args(words), Output()
    with Connections(output) as connections:
        runs = Runs(given, connections)
        named = {run_id: runs.named(run_id, on_its_host=True) for run_id in given.run_id}
        for run_id, run in {} if given.force else named.items():
            status = run.status() if isinstance(run, Run) else run.found()
            if status and status.active:
                fix = "Stop it first, or add --force."
                raise InputError(f"The run {run_id} is still running.", fix)
        for run_id, run in named.items():
            former, launches = runs.former_copies(run), Status.read(run.folder).launches
            output.note(f"Removed {run_id}. {_remove(run, given.force)}".strip())
            for copy in former:
                _remove_former(copy, launches, output)
    if given.json:
        print_json({"removed": list(named)})
    return 0


def _remove_former(copy: SshRun | KubernetesRun, launches: list[str], output: Output) -> None:
    """Only a copy that holds nothing which the results here lack."""
    fix = f"Remove it with `fleet rm {copy.run_id}` and --host or --namespace."
    try:
        if not (status := copy.found()):
            return
        if status.active or not launches or status.launches != launches[: len(status.launches)]:
            output.warn(f"Its older copy on {status.host} has changed since, so it stays. {fix}")
        else:
            output.note(copy.remove(force=False))
    except FleetError as error:
        output.warn(f"An older copy of it stays. {error.cause} {fix}")


def _remove(run: AnyRun, force: bool) -> str:
    try:
        return run.remove(force=force)
    except (HostError, KubeconfigError) as error:
        # A rented host, or a cluster, may be gone for good.
        if not force or isinstance(run, Run) or not run.entry:
            raise
        run.forget()
        return f"It is only forgotten here, and may remain there. {error.cause}"
