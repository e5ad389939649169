import shlex
from pathlib import Path

from fleet.cli.checking import findings_of
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.cli.places import accept
from fleet.cli.training_arguments import parse_either
from fleet.common.errors import InputError
from fleet.common.ownership import owner
from fleet.images.builder import DEFAULT_BASE
from fleet.images.stages import Base
from fleet.places.kubernetes import images, rendering
from fleet.places.kubernetes.planning import cluster_plan
from fleet.plan.plan import Plan, make_plan
from fleet.request.request import Request
from fleet.runtimes.compose import check_target, unknown_host, write_compose
from fleet.runtimes.docker_runtime import DockerRuntime
from fleet.runtimes.interface import Unusable
from fleet.settings.values import AUTO_ENVS


def main(parser: Parser, words: list[str]) -> int:
    output = Output()
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="where to write")
    parser.add_argument("--push", action="store_true", help="Kubernetes: build and push the images")
    given = parse_either(parser, words, output)
    if given.settings.hosts:
        raise InputError("What is rendered is not for SSH hosts.", "Drop --host, or add --local.")
    if given.settings.num_envs == AUTO_ENVS:
        raise InputError("A rendered file cannot measure.", "Give --num-envs a number.")
    request, out = given.sound_request(to_run=True), given.own.out
    if request.settings.runtime == "process":
        raise InputError("The process runtime has nothing to render.", "Give --runtime docker.")
    if request.settings.runtime == "kubernetes":
        plan, files = _for_kubernetes(request, out, given.own.push, output)
    elif given.own.push:
        raise InputError("Compose builds its own images.", "Drop --push.")
    else:
        plan, files = _for_compose(request, out, output)
    if given.own.json:
        print_json({"files": list(map(str, files)), "unmatched": plan.request.overrides.unmatched})
    else:
        print(*files, sep="\n")
    return 0


def _for_compose(request: Request, out: Path, output: Output) -> tuple[Plan, list[Path]]:
    check_target(out)
    try:
        docker = DockerRuntime(output)
    except Unusable:
        plan = make_plan(request, unknown_host("{}:{}".format(*owner())))
        base = Base(request.settings.base_image or request.overrides.base_image or DEFAULT_BASE)
    else:
        plan = make_plan(request, docker.facts())
        # Compose could not bootstrap the base if it turned out to have no registry.
        base = docker.base(plan)
    (plan,) = accept([plan], [*request.findings, *findings_of([plan])], output)
    files = write_compose(plan, base, out)
    output.note(f"Train with: cd {shlex.quote(str(out))} && docker compose up")
    return plan, files


def _for_kubernetes(
    request: Request, out: Path, push: bool, output: Output
) -> tuple[Plan, list[Path]]:
    check_target(out, rendering.MARK)
    plan = cluster_plan(request)
    (plan,) = accept([plan], [*request.findings, *findings_of([plan])], output)
    docker = images.local_docker(output)
    if push:
        named = images.build_and_push(plan, docker, output).images
    else:
        named = images.named(plan, images.stages_of(plan, docker.base(plan)))
        output.note("The images are not pushed yet: add --push, or run `fleet build` likewise.")
    files = rendering.write_manifests(plan, named, out)
    output.note(f"Train with: kubectl apply -f {shlex.quote(str(out))}")
    return plan, files
