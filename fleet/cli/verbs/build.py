from fleet.cli.checking import findings_of
from fleet.cli.output import Output, aligned, print_json
from fleet.cli.parser import Parser
from fleet.cli.places import accept, place_for
from fleet.cli.training_arguments import parse_either
from fleet.places.ssh.connections import Connections


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    given = parse_either(parser, words, output)
    request = given.sound_request(to_run=False)
    with Connections(output) as connections:
        place = place_for(given.settings, connections)
        plans = place.plans(request)
        plans = accept(plans, [*request.findings, *findings_of(plans)], output)
        prepared = [it for it in place.prepare(plans) if it]
    built = [name for it in prepared for name in it.built]
    output.note("Built." if built else "Nothing has changed: everything was reused.")
    if given.own.json:
        print_json(
            {
                "images": prepared[0].images,
                "built": built,
                "unmatched": plans[0].request.overrides.unmatched,
            }
        )
    else:
        print("\n".join(aligned([(role, it["name"]) for role, it in prepared[0].images.items()])))
    return 0
