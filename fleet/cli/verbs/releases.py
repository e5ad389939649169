from dataclasses import asdict

from fleet.cli.output import aligned, print_json
from fleet.cli.parser import Parser
from fleet.common.errors import ExitCode, InputError
from fleet.releases.catalogue import Release, catalogue, find_release
from fleet.releases.locks import Lock, all_locks, find_lock, trainers, variants
from fleet.runtimes.registry import RUNTIMES
from fleet.sample.verifying import verify

_HEADINGS = ["RELEASE", "DATE", "UNITY PACKAGE", "PYTHON PACKAGE", "API", "UNITY FROM", "LOCKS"]


def main(parser: Parser, words: list[str]) -> int:
    parser.add_argument(
        "--verify", nargs="*", metavar="R", help="train the sample on these, or all"
    )
    parser.add_argument("--variant", default="cpu", help="which to verify: its name, or all (cpu)")
    parser.add_argument("--runtime", default="auto", choices=["auto", *RUNTIMES])
    given = parser.parse_args(words)
    if given.verify is not None:
        return _verify(_locks(given.verify, given.variant), given.runtime, as_json=given.json)
    if given.json:
        print_json([asdict(it) | {"locks": variants(it.python_package)} for it in catalogue()])
    else:
        print("\n".join(aligned([_HEADINGS, *map(_row, catalogue())])))
        print("\n* Inferred: Unity names no Python package for this version.")
    return 0


def _locks(names: list[str], variant: str) -> list[Lock]:
    releases = [find_release(name) for name in names]
    if releases and variant != "all":
        return list({it.trainer: find_lock(it, variant) for it in releases}.values())
    wanted = {it.trainer for it in releases} or set(trainers())
    locks = [it for it in all_locks() if it.mlagents in wanted and variant in (it.variant, "all")]
    if not locks:
        raise InputError(f"No release has the variant {variant}.", "`fleet releases` lists them.")
    return locks


def _verify(locks: list[Lock], runtime: str, *, as_json: bool) -> int:
    problems = [verify(lock, [f"--runtime={runtime}"]) for lock in locks]
    pairs = list(zip(locks, problems, strict=True))
    if as_json:
        keys = ("python_package", "variant", "passed", "problem")
        rows = [(it.mlagents, it.variant, not problem, problem) for it, problem in pairs]
        print_json([dict(zip(keys, row, strict=True)) for row in rows])
    else:
        table = [
            [it.mlagents, it.variant, f"failed: {why}" if why else "passed"] for it, why in pairs
        ]
        print("\n".join(aligned(table)))
    return ExitCode.FAILED if any(problems) else ExitCode.FINISHED


def _row(release: Release) -> list[str | None]:
    mark = "*" if release.pairing == "inferred" else ""
    return [
        release.name,
        release.date,
        release.unity_package,
        release.python_package and release.python_package + mark,
        release.communicator_api,
        release.min_unity,
        ", ".join(variants(release.python_package)) or None,
    ]
