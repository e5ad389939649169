from fleet.api.building import build
from fleet.cli.output import Output, aligned, print_json
from fleet.cli.parser import Parser
from fleet.cli.training_arguments import parse_either


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    spec, given = parse_either(parser, words, output)
    plan, prepared = build(spec, output)
    built = [name for it in prepared for name in it.built]
    output.note("Built." if built else "Nothing has changed: everything was reused.")
    if given.json:
        print_json(
            {
                "images": prepared[0].images,
                "built": built,
                "unmatched": plan.request.overrides.unmatched,
            }
        )
    else:
        print("\n".join(aligned([(role, it["name"]) for role, it in prepared[0].images.items()])))
    return 0
