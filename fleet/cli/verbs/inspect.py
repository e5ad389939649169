from dataclasses import asdict

from fleet.builds.facts import Behavior, BuildFacts
from fleet.builds.fetching import fetch_player
from fleet.builds.inspection import inspect_build
from fleet.checks.build import check_build
from fleet.checks.choosing import partner_of
from fleet.checks.pairing import check_api
from fleet.cli.describing import finding_lines
from fleet.cli.output import Output, aligned, plain, print_json
from fleet.cli.parser import Parser
from fleet.settings.table import ABOUT

_SCENE_SECONDS = 60


def main(parser: Parser, words: list[str]) -> int:
    parser.add_argument("build", metavar="BUILD", help="a folder, executable, archive or address")
    parser.add_argument("--player", metavar="NAME", help=ABOUT["player"].help)
    given = parser.parse_args(words)
    build = inspect_build(fetch_player(given.build, given.player, Output()), _SCENE_SECONDS, [])
    facts = build.facts
    partner, problems = partner_of(facts)
    problems += check_build(build, release_given=False, allow_mismatch=False)
    problems += check_api(facts, allowed=False)
    pairing = {"release": partner and partner.name, "python_package": partner and partner.trainer}
    if given.json:
        found = {"executable": build.player.executable.name, **asdict(facts), **pairing}
        print_json(found | {"problems": list(map(asdict, problems))})
        return 0
    kinds = [kind for kind in ("server", "development") if getattr(facts, kind)]
    rows = [
        ("Executable", build.player.executable.name),
        ("Platform", ", ".join(filter(None, [facts.platform, *kinds])) or "unknown"),
        ("Unity", f"{facts.unity_version or 'unknown'}, {facts.backend or 'unknown backend'}"),
        ("ML-Agents", _ml_agents(facts)),
        *([("Pairs with", f"mlagents {partner.trainer} ({partner.name})")] if partner else []),
        *(("Behaviour", _behavior(behavior)) for behavior in facts.behaviors),
        ("Cameras", _cameras(facts)),
        (
            "Graphics",
            ", ".join(filter(None, [facts.render_pipeline, *facts.graphics_apis])) or None,
        ),
        ("Libraries", ", ".join(facts.libraries) or None),
        ("glibc", facts.glibc and f"{facts.glibc} or later"),
    ]
    lines = [line for problem in problems for line in finding_lines(problem)]
    print(plain("\n".join([*aligned(rows), *([""] if lines else []), *lines])))
    return 0


def _ml_agents(facts: BuildFacts) -> str:
    if not facts.has_ml_agents:
        return "unknown" if facts.has_ml_agents is None else "none"
    return f"package {facts.unity_package or 'unknown'}, API {facts.communicator_api or 'unknown'}"


def _behavior(it: Behavior) -> str:
    teams = ", ".join(map(str, it.teams))
    actions = [f"{it.continuous_actions} continuous"] if it.continuous_actions else []
    actions += [f"discrete {it.discrete_branches}"] if it.discrete_branches else []
    sizes = f"vector observations {it.vector_observations}; actions {', '.join(actions) or 'none'}"
    return f"{it.name} ({it.type}; team {teams}; {sizes})"


def _cameras(facts: BuildFacts) -> str:
    found = "unknown" if facts.camera_sensors is None else f"{facts.camera_sensors} in the scenes"
    return f"{found}; its scripts may add some" if facts.scripts_name_cameras else found
