from pathlib import Path

from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.common.shell_words import joined
from fleet.releases.catalogue import find_release
from fleet.sample.build import CONFIG, DEFAULT_RELEASE, write_sample


def main(parser: Parser, words: list[str]) -> int:
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("--release", default=DEFAULT_RELEASE, help="the release to pose as")
    given = parser.parse_args(words)
    release = find_release(given.release)
    executable, config = write_sample(given.folder, release), given.folder / CONFIG
    command = joined(["fleet", "train", str(config), "--env", str(given.folder)])
    Output().note(f"Wrote a stand-in for a {release.name} build. Train it with:\n  {command}")
    if given.json:
        print_json({"executable": str(executable), "config": str(config), "release": release.name})
    return 0
