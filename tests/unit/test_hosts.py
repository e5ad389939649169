import json
import re
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import packages_distributions
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.utils import canonicalize_name

from fleet.agent.trainer.seeds import player_seed
from fleet.common.errors import InputError
from fleet.common.locations import PACKAGE
from fleet.places.remote import pieces
from fleet.places.remote.fetching import local_path
from fleet.plan.shares import spread
from fleet.releases.gpus import Card, read_cards
from fleet.settings.file import read_settings
from fleet.settings.hosts import Host, checked_name


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("gpubox", ["--", "gpubox"]),
        ("root@10.0.0.5:2222", ["-l", "root", "-p", "2222", "--", "10.0.0.5"]),
        ("ssh://me@corp@[fe80::1]:22", ["-l", "me@corp", "-p", "22", "--", "fe80::1"]),
    ],
)
def test_names_of_hosts(name, words):
    assert Host(checked_name(name)).destination() == words


@given(st.text("ab1.-@:[]$();'\" \n`|", max_size=12))
def test_no_name_can_become_an_option_or_a_command(name):
    with suppress(InputError):
        words = Host(checked_name(name)).destination()
        assert all(it in ("-l", "-p", "--") or re.fullmatch(r"[\w:.][\w.@:-]*", it) for it in words)


def test_hosts_in_fleet_yaml(tmp_path):
    path = tmp_path / "fleet.yaml"
    path.write_text("hosts:\n- a\n- {host: 'me@b:22', envs: 2, address: 10.0.0.5, identity: key}")
    second = Host("me@b:22", identity=str(tmp_path / "key"), envs=2, address="10.0.0.5")
    assert read_settings(path) == {"hosts": (Host("a"), second)}
    path.write_text("hosts: a")
    assert read_settings(path) == {"hosts": (Host("a"),)}
    path.write_text("hosts:\n- host: a\n  env: 2")
    with pytest.raises(InputError, match=r"line 3: env .*\nDid you mean envs"):
        read_settings(path)


@pytest.mark.parametrize(
    ("total", "cores", "fixed", "counts"),
    [
        (12, [8, 16], [None, None], [4, 8]),
        (3, [2, 2], [None, None], [1, 2]),
        (5, [64, 2, 2], [0, None, 1], [0, 4, 1]),
    ],
)
def test_environments_are_spread_by_cores_or_as_told(total, cores, fixed, counts):
    shares = spread(total, cores, fixed)
    assert list(map(len, shares)) == counts
    assert [env for share in shares for env in share] == list(range(total))


def test_fixed_shares_must_fit_the_run():
    with pytest.raises(InputError, match="have 3 environments, but the run has 4"):
        spread(4, [2, 2], [1, 2])


def test_neighbouring_seeds_share_no_player_seed():
    jobs = [SimpleNamespace(first_player_seed=seed << 14, num_envs=16) for seed in (1, 2)]
    seeds = [player_seed(job, env, 0, n) for job in jobs for env in range(16) for n in range(1000)]
    assert len(set(seeds)) == len(seeds)


@given(st.binary(max_size=300), st.binary(max_size=300))
def test_pieces_survive_packing(content, earlier):
    assert pieces.unpack(pieces.pack(content, earlier), earlier) == content


CARDS = st.builds(
    Card,
    index=st.integers(0, 15),
    name=st.sampled_from(["Tesla T4", "NVIDIA GeForce RTX 4090", "A100-SXM4, 40GB"]),
    driver=st.sampled_from(["470.82", "550.54.15"]),
    capability=st.sampled_from([None, 7.5, 12.0]),
)


@given(st.lists(CARDS, max_size=4), st.sampled_from(["", ", [N/A]"]), st.text("01 .\n[]N/A"))
def test_any_listing_gives_cards_or_none(cards, unknown, noise):
    rows = [
        f"{it.index}, {it.name}, {it.driver}" + (f", {it.capability}" if it.capability else unknown)
        for it in cards
    ]
    assert read_cards("\n".join([noise, *rows, noise])) == cards


@pytest.mark.parametrize("name", ["C:/x", "files/12:30.log", "files/nul.txt", "files/end."])
def test_names_that_windows_forbids_are_escaped_there(name):
    path = local_path(Path("run"), name, windows=True)
    assert "%" in str(path) and ":" not in str(path) and path.parts[0] == "run"


def test_service_needs_only_what_its_kit_has():
    service = PACKAGE / "places/ssh/service"
    modules = [f"fleet.places.ssh.service.{it.stem}" for it in service.glob("[a-z]*.py")]
    assert "fleet.places.ssh.service.session" in modules
    kits = json.loads((PACKAGE / "places/ssh/kits.json").read_text())
    kit = kits["{}.{}".format(*sys.version_info)]["service"]
    present = {"mlagents-fleet", *(package["name"] for package in kit)}
    absent = {
        module: None
        for module, owners in packages_distributions().items()
        if not present & set(map(canonicalize_name, owners))
        and module not in sys.stdlib_module_names
    }
    assert {"rich", "kubernetes", "packaging", "cramjam", "fabric"} <= set(absent)
    code = f"import sys; sys.modules.update({absent}); import {', '.join(modules)}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
