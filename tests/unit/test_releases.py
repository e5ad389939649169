import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.cli.main import main
from fleet.common.errors import InputError
from fleet.releases import options
from fleet.releases.catalogue import catalogue, find_release
from fleet.releases.locks import all_locks, variants


def test_catalogue_has_releases_1_to_23_and_the_package_only_versions(capsys):
    assert main(["releases", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert {f"release_{n}" for n in range(1, 24)} <= {row["release"] for row in rows}
    pairs = {
        (it["release"], it["unity_package"], it["python_package"], it["communicator_api"])
        for it in rows
    }
    assert ("release_20", "2.3.0-exp.3", "0.30.0", "1.5.0") in pairs
    assert (None, "2.0.1", "0.26.0", "1.5.0") in pairs


@pytest.mark.parametrize("text", ["release_22", "Release 22", "22", "1.1.0", "unity:3.0.0"])
def test_spellings_of_a_release(text):
    assert find_release(text).release == "release_22"


@pytest.mark.parametrize("lock", all_locks(), ids=str)
def test_locks_pin_by_hash_and_name_no_address(lock):
    for role, package in (("trainer", "mlagents"), ("player", "mlagents-envs")):
        packages = json.loads(lock.packages(role))
        assert {it["name"]: it["version"] for it in packages["pip"]}[package] == lock.mlagents
        assert all(it["sha256"] for it in packages["pip"])
        hashes = [it["sha256"] for it in packages["conda"]]
        hashes += [digest for it in packages["pip"] for digest in it["sha256"]]
        assert all(re.fullmatch("[0-9a-f]{64}", digest) for digest in hashes)
        assert b"://" not in lock.packages(role)
    assert "run_id" in options.options_of(lock.mlagents)


def test_every_python_package_has_a_lock_and_from_0_22_a_cuda_one():
    for trainer in filter(None, (it.python_package for it in catalogue())):
        assert {"cpu", *(["cuda"] if trainer >= "0.22" else [])} <= set(variants(trainer))


def test_short_forms_work_as_in_the_release():
    assert options.parse(["--res", "--num-e=3"], "0.16.1") == {"resume": True, "num_envs": 3}
    with pytest.raises(InputError, match="ambiguous"):
        options.parse(["--res"], "1.1.0")
    assert options.split_env_args(["a", "--env-a", "--json"]) == (["a"], ["--json"])
    assert options.split_env_args(["--env", "b", "--env-cpus", "1"])[1] is None


def test_options_that_fleet_implements_work_on_0_16_without_reaching_it():
    values = options.parse(
        ["c.yaml", "--results-dir", "out", "--timeout-wait=5", "--cpu"], "0.16.1"
    )
    assert (values["results_dir"], values["timeout_wait"]) == ("out", "5")
    assert options.command_line(values, "0.16.1") == ["c.yaml", "--cpu"]


@given(st.data(), st.sampled_from(sorted({lock.mlagents for lock in all_locks()})))
def test_values_survive_the_way_to_the_trainer(data, release):
    text = st.text(max_size=6).filter(lambda it: it != "--")
    of_type = {"int": st.integers(), "float": st.floats(allow_nan=False), "str": text}
    of_kind = {"flag": st.just(True), "rest": st.lists(text, max_size=3)}
    each = {
        dest: of_kind.get(option.kind, of_type[option.type])
        for dest, option in options.options_of(release).items()
        if option.flags
    }
    values = data.draw(st.fixed_dictionaries({options.CONFIG: st.just("c.yaml")}, optional=each))
    words, env_args = options.split_env_args(options.command_line(values, release))
    assert env_args == values.pop("env_args", None)
    assert options.parse(words, release) == values
