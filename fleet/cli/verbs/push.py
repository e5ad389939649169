from fleet.api.arguments import arguments_of
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.training_arguments import parse_either
from fleet.common.errors import InputError
from fleet.places.ssh.place import SshPlace


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    parser.add_argument("--images", action="store_true", help="build here, for an offline host")
    spec, given = parse_either(parser, words, output)
    arguments, results = arguments_of(spec), []
    if not arguments.settings.hosts:
        raise InputError("There is no host to push to.", "Add --host, or hosts in fleet.yaml.")
    request = arguments.sound_request(output, to_run=False)
    with SshPlace(arguments.settings, output) as place:
        for index, prepared in enumerate(place.push(request, images=given.images)):
            host, sent = place.hosts[index].name, place.connection(index).bytes_sent
            output.about(host).note(f"Ready. Sent {sent / 1e6:,.2f} MB.")
            software = {"images": prepared.images, "built": prepared.built}
            results.append({"host": host, **software, "bytes_sent": sent})
    if given.json:
        print_json(results)
    return 0
