from collections.abc import Sequence

from fleet.cli.checking import findings_of
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.places import accept
from fleet.cli.training_arguments import parse_either
from fleet.common.errors import HostError, InputError
from fleet.places.ssh.connections import Connections
from fleet.places.ssh.image_pushing import push_images
from fleet.places.ssh.place import Hosts
from fleet.plan.plan import Plan


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    parser.add_argument("--images", action="store_true", help="build here, for an offline host")
    given = parse_either(parser, words, output)
    if not given.settings.hosts:
        raise InputError("There is no host to push to.", "Add --host, or hosts in fleet.yaml.")
    request = given.sound_request(to_run=False)
    with Connections(output) as connections:
        hosts = Hosts(given.settings.hosts, connections)
        plans = hosts.plans(request, each_whole=True)
        plans = accept(plans, [*request.findings, *findings_of(plans)], output)
        if given.own.images:
            _require_docker(plans)
            ready = push_images([hosts.connection(it) for it in range(len(plans))], plans, output)
        else:
            ready = [it for it in hosts.prepare(plans) if it]
        sent = [hosts.connection(index).bytes_sent for index in range(len(plans))]
    results = [
        {"host": host.name, "images": prepared.images, "built": prepared.built, "bytes_sent": count}
        for host, prepared, count in zip(hosts.hosts, ready, sent, strict=True)
    ]
    for host, count in zip(hosts.hosts, sent, strict=True):
        output.about(host.name).note(f"Ready. Sent {count / 1e6:,.2f} MB.")
    if given.own.json:
        print_json(results)
    return 0


def _require_docker(plans: Sequence[Plan]) -> None:
    for host, plan in zip(plans[0].settings.hosts, plans, strict=True):
        if plan.host.runtime != "docker":
            raise HostError(f"{host.name} has no Docker engine for images.", "Provision it first.")
