import os
from pathlib import Path

from fleet.builds.fetching import fetch_player
from fleet.cli.output import Output, print_json
from fleet.cli.parser import Parser
from fleet.common.errors import InputError
from fleet.common.urls import is_url
from fleet.common.yaml_files import read_mapping
from fleet.releases.catalogue import find_release
from fleet.settings import file as settings_file


def main(parser: Parser, words: list[str]) -> int:
    parser.add_argument("config", metavar="CONFIG", nargs="?", help="the trainer config")
    parser.add_argument("--env", metavar="BUILD", help="the Linux build")
    parser.add_argument("--release")
    parser.add_argument("--force", action="store_true", help="replace an existing fleet.yaml")
    given = parser.parse_args(words)
    path = Path(settings_file.NAME)
    if os.path.lexists(path) and not given.force:
        raise InputError(f"{path} exists.", "Edit it, or replace it with --force.")
    found = {}
    if given.config:
        read_mapping(Path(given.config), "trainer config")
        found["config"] = Path(given.config).as_posix()
    if given.env:
        fetch_player(given.env, None, Output())
        found["env"] = given.env if is_url(given.env) else Path(given.env).as_posix()
    if given.release:
        found["release"] = find_release(given.release).name
    path.write_text(settings_file.starter_text(found), encoding="utf-8")
    step = "Now run" if given.env else "Set `env` in it, then run"
    Output().note(f"Wrote {path}. {step} `fleet train --run-id NAME`.")
    if given.json:
        print_json({"path": str(path.absolute()), "settings": found})
    return 0
