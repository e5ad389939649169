"""The verbs, flags, JSON keys and `fleet.envs` names of each release are all still there."""

from contextlib import suppress

import pytest
from public_interface import flags_in, signatures, verbs_in

from fleet.cli.main import main
from tests.support.project import REPOSITORY
from tests.support.promises import RELEASES, each_release


def test_releases_are_found():
    assert "845c37d" in [release.commit for release in RELEASES]


@each_release
def test_every_verb_and_flag_is_still_there(release, capsys):
    def help_of(*words):
        with suppress(SystemExit):
            main([*words, "--help"])
        return capsys.readouterr().out

    promised = release.interface["flags_take_a_value"]
    assert promised.keys() <= set(verbs_in(help_of()))
    for verb, flags in promised.items():
        assert not flags.items() - flags_in(help_of(verb)).items(), verb


@each_release
def test_every_call_of_fleet_envs_still_fits(release):
    for name, promised in release.interface["envs"].items():
        found = signatures(REPOSITORY, name)
        for function, before in promised.items():
            now = found[function]
            assert [it for it in before if it not in now] == [], function
            by_position = [it for it in before if it["kind"].startswith("positional")]
            assert now[: len(by_position)] == by_position, function
            added = [it for it in now if it not in before and it["kind"] not in ("*", "**")]
            assert all(it["default"] for it in added), f"{function} has a new required parameter"


@each_release
def test_json_of_the_verbs_that_only_read_keeps_its_keys(release, project):
    release.restore(project)
    release.assert_json_keys_kept(project, "reading")


@each_release
@pytest.mark.parametrize(
    "group", ["training", pytest.param("more training", marks=pytest.mark.long)]
)
def test_json_of_the_verbs_that_train_keeps_its_keys(release, group, engine, project):
    release.restore(project)
    release.assert_json_keys_kept(project, group)
