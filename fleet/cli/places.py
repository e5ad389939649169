"""Where a command works: here, on hosts or in a cluster. All take the same four steps."""

from collections.abc import Sequence

from fleet.checks.findings import Finding, refuse_errors
from fleet.cli.output import Output
from fleet.cluster.cluster_start import Cluster
from fleet.hosts.pool import Connections
from fleet.hosts.remote_start import Hosts
from fleet.runs.local_start import ThisMachine
from fleet.runs.plan import Plan
from fleet.settings import Settings
from fleet.software.resolving import with_software

Place = Cluster | Hosts | ThisMachine


def place_for(settings: Settings, connections: Connections) -> Place:
    if settings.runtime == "kubernetes":
        return Cluster(settings, connections)
    if settings.hosts:
        return Hosts(settings.hosts, connections)
    return ThisMachine(settings.runtime, connections.reporter)


def announce(plans: Sequence[Plan], output: Output) -> None:
    for index, plan in enumerate(plans):
        request, share, hosts = plan.request, plan.share, plan.settings.hosts
        voice = output.about(hosts[index].name) if hosts else output
        build = f"{request.executable.name}, " if request.executable else ""
        trainer = f"mlagents {plan.lock.mlagents} ({plan.lock.name}), " * share.has_trainer
        cards = "".join(f"{it.name}, " for it in plan.host.cards if it.index in plan.trainer_gpus)
        voice.note(
            f"{build}{request.release.name}, {trainer}{cards}environments: {len(share.envs)}, "
            f"graphics {plan.graphics}, {plan.host.runtime} runtime"
        )


def accept(plans: Sequence[Plan], findings: Sequence[Finding], output: Output) -> list[Plan]:
    """Refuses if anything is an error; else says what is about to be done, and with what."""
    refuse_errors(findings)
    announce(plans, output)
    for finding in findings:
        output.finding(finding)
    plans = with_software(plans, output)
    if unmatched := dict.fromkeys(it for plan in plans for it in plan.request.wishes.unmatched):
        output.warn("\n  ".join(["These are not as in the snapshot:", *unmatched]))
    return plans
