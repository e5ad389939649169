from fleet.cli.output import Output, aligned, print_json
from fleet.cli.parser import Parser
from fleet.cli.training import announced_plan
from fleet.cli.training_arguments import parse_training
from fleet.runtimes.choice import choose_runtime


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    given = parse_training(parser, words, output)
    request = given.request(to_run=False)
    runtime = choose_runtime(request.settings.runtime, output)
    prepared = runtime.prepare(announced_plan(request, runtime.facts(), output))
    output.note("Built." if prepared.built else "Nothing has changed: everything was reused.")
    if given.own.json:
        print_json({"images": prepared.images, "built": prepared.built})
    else:
        print("\n".join(aligned([(role, it["name"]) for role, it in prepared.images.items()])))
    return 0
