"""Takes a request to its hosts: checks them, sends what they lack, and starts the run."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace

from fleet.builds.contents import BuildContents
from fleet.common.errors import FleetError, HostError
from fleet.places.local.launch import check_not_running
from fleet.places.remote.conflicts import check_far_run, is_newer_here, results_so_far
from fleet.places.ssh.codec import decode, encode
from fleet.places.ssh.connection import Connection
from fleet.places.ssh.connections import Connections, in_parallel
from fleet.places.ssh.peers import make_links
from fleet.places.ssh.run import SshRun
from fleet.places.ssh.sending import Sent, send_files
from fleet.plan.plan import HostFacts, Plan, make_plan
from fleet.plan.shares import shares_of, spread
from fleet.request.request import Request
from fleet.runs.entries import RunEntry
from fleet.runtimes.interface import Prepared
from fleet.settings.hosts import Host


class Hosts:
    """The hosts of one command. The first has the trainer."""

    def __init__(self, hosts: Sequence[Host], connections: Connections) -> None:
        self.hosts = list(hosts)
        self._connections = connections
        self._facts: list[HostFacts] = []

    def connection(self, index: int) -> Connection:
        return self._connections.to(self.hosts[index])

    def check(self, request: Request) -> None:
        run = self._run(request)
        if not run.entry:
            check_not_running(request, self._connections.reporter)
        check_far_run(request, run.found, run.host.name, lambda: self._has_checkpoint(request))

    def facts(self, request: Request) -> list[HostFacts]:
        if not self._facts:
            self._facts = in_parallel(
                lambda index: decode(
                    HostFacts,
                    self.connection(index).call("training.facts", runtime=request.settings.runtime),
                ),
                range(len(self.hosts)),
            )
        return self._facts

    def plans(self, request: Request, *, each_whole: bool = False) -> list[Plan]:
        """One for each host. `each_whole` readies every host to take the trainer too."""
        self.facts(request)
        if each_whole:
            return [make_plan(request, facts) for facts in self._facts]
        cores, fixed = [it.cpus or 1 for it in self._facts], [host.envs for host in self.hosts]
        shares = shares_of(spread(request.choices.num_envs, cores, fixed), request.settings.spares)
        plans = [make_plan(request, *pair) for pair in zip(self._facts, shares, strict=True)]
        if len({plan.graphics for plan in plans}) > 1:
            raise HostError(
                "Only some of the hosts have Xvfb.", "Install it, or add --no-graphics."
            )
        return plans

    def prepare(self, plans: Sequence[Plan]) -> list[Prepared | None]:
        """None for a host that has no part in the run."""
        self._linked(plans)  # Now, so that a firewall is found before minutes of building.
        return in_parallel(
            lambda it: self._prepare(it, plans[it]) if _takes_part(plans[it]) else None,
            range(len(plans)),
        )

    def launch(self, plans: Sequence[Plan]) -> SshRun:
        request = plans[0].request
        run = self._run(request)
        self.check(request)
        if is_newer_here(request, run.found(), run.host.name):
            self._upload_results(request)
        send_files(self.connection(0), "the trainer's inputs", request.inputs.files)
        (_, first), *others = self._linked(plans).items()
        started = [asdict(self.hosts[0]) | {"launch": self._start(0, first)}]
        entry = RunEntry(run.run_id, str(run.folder), started[0]["launch"], "ssh", hosts=started)
        entry.save()
        try:
            started += in_parallel(
                lambda it: asdict(self.hosts[it[0]]) | {"launch": self._start(*it)}, others
            )
        except FleetError:
            with suppress(FleetError):
                run.ask_to_stop()
            raise
        entry.save()
        return run

    def _run(self, request: Request) -> SshRun:
        return SshRun(request.choices.run_id, self.hosts[0], request.folder, self._connections)

    def _has_checkpoint(self, request: Request) -> bool:
        return bool(self.connection(0).call("runs.has_checkpoint", **asdict(request.layout)))

    def _upload_results(self, request: Request) -> None:
        files = results_so_far(request)
        send_files(self.connection(0), "the run's results so far", files)
        self.connection(0).call(
            "results.restore", run_id=request.choices.run_id, files=encode(files)
        )

    def _linked(self, plans: Sequence[Plan]) -> dict[int, Plan]:
        """The plans of the hosts that take part, by index, each with its end of the link."""
        used = [index for index, plan in enumerate(plans) if _takes_part(plan)]
        if all(plans[index].share.has_trainer for index in used):
            return {index: plans[index] for index in used}
        first, *others = map(self.connection, used)
        links = make_links(first, others, plans[0].settings.link_port)
        return {
            index: replace(plans[index], share=replace(plans[index].share, link=link))
            for index, link in zip(used, links, strict=True)
        }

    def _prepare(self, index: int, plan: Plan) -> Prepared:
        connection, request = self.connection(index), plan.request
        sent = Sent(connection.host.name, connection.host.dir, str(request.executable))
        send_files(connection, "the build", {**request.build.files, **request.build.symbols}, sent)
        send_files(connection, "your packages", plan.lock.wheels)
        if plan.host.runtime == "process":
            connection.need("installer")
        return decode(Prepared, connection.call("training.prepare", plan=encode(plan)))

    def _start(self, index: int, plan: Plan) -> str:
        slim = replace(plan, request=replace(plan.request, build=BuildContents("", {})))
        return str(self.connection(index).call("training.start", plan=encode(slim)))


def _takes_part(plan: Plan) -> bool:
    return plan.share.has_trainer or bool(plan.share.envs)
