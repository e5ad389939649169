"""Where a command works: here, on hosts or in a cluster. All take the same four steps."""

from collections.abc import Sequence

from fleet.cli.output import Output
from fleet.common.findings import Finding, refuse_errors
from fleet.places.kubernetes.place import Cluster
from fleet.places.local.place import LocalPlace
from fleet.places.ssh.connections import Connections
from fleet.places.ssh.place import Hosts
from fleet.plan.packages import with_software
from fleet.plan.plan import Plan
from fleet.settings.table import Settings

Place = Cluster | Hosts | LocalPlace


def place_for(settings: Settings, connections: Connections) -> Place:
    if settings.runtime == "kubernetes":
        return Cluster(settings, connections)
    if settings.hosts:
        return Hosts(settings.hosts, connections)
    return LocalPlace(settings.runtime, connections.reporter)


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
    if unmatched := dict.fromkeys(it for plan in plans for it in plan.request.overrides.unmatched):
        output.warn("\n  ".join(["These are not as in the snapshot:", *unmatched]))
    return plans
