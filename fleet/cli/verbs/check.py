from dataclasses import asdict

from fleet.cli.checking import check_runs
from fleet.cli.describing import finding_lines
from fleet.cli.output import Output, plain, print_json
from fleet.cli.parser import Parser
from fleet.cli.places import announce, place_for
from fleet.cli.training import add_training_options, requests_of
from fleet.cli.training_arguments import parse_either
from fleet.common.errors import ExitCode
from fleet.common.findings import Refusal, warning
from fleet.places.ssh.connections import Connections
from fleet.plan.plan import Plan


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    add_training_options(parser)
    given, plans = parse_either(parser, words, output), list[Plan]()
    try:
        requests = requests_of(given)
    except Refusal as refusal:
        findings = refusal.findings
    else:
        with Connections(output) as connections:
            place = place_for(given.settings, connections)
            (plans, *_), findings = check_runs(place, requests, thorough=True)
        fix = "`fleet build` also lists the packages that cannot be had."
        findings += [warning("unmatched", it, fix) for it in requests[0].overrides.unmatched]
    findings.sort(key=lambda finding: not finding.is_error)
    is_refused = any(finding.is_error for finding in findings)
    announce(plans, output)
    if given.own.json:
        print_json(
            {
                "ok": not is_refused,
                "release": plans[0].request.release.name if plans else None,
                "python_package": plans[0].lock.mlagents if plans else None,
                "graphics": plans[0].graphics if plans else None,
                "findings": list(map(asdict, findings)),
            }
        )
    else:
        lines = [line for finding in findings for line in finding_lines(finding)]
        print(plain("\n".join([*lines, *([] if is_refused else ["Ready to train."])])))
    return Refusal(findings).exit_code if is_refused else ExitCode.FINISHED
