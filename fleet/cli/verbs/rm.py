from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.run_arguments import AnyRun, Runs, add_run_arguments
from fleet.cluster.api import KubeconfigError
from fleet.errors import HostError, InputError
from fleet.hosts.pool import Connections
from fleet.runs.run import Run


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
            output.note(f"Removed {run_id}. {_remove(run, given.force)}".strip())
    if given.json:
        print_json({"removed": list(named)})
    return 0


def _remove(run: AnyRun, force: bool) -> str:
    try:
        return run.remove(force=force)
    except (HostError, KubeconfigError) as error:
        # A rented host, or a cluster, may be gone for good.
        if not force or isinstance(run, Run) or not run.record:
            raise
        run.forget()
        return f"It is only forgotten here, and may remain there. {error.cause}"
