import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.agent.trainer.seeds import player_seed
from fleet.common.errors import InputError
from fleet.common.locations import PACKAGE
from fleet.places.remote import pieces
from fleet.places.remote.fetching import local_path
from fleet.plan.shares import spread
from fleet.releases.gpus import read_cards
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


@given(st.text("01 ,.\n[]N/A", max_size=40))
def test_any_listing_gives_cards_or_none(listing):
    assert all(card.driver[0].isdigit() for card in read_cards(listing))


@pytest.mark.parametrize("name", ["C:/x", "files/12:30.log", "files/nul.txt", "files/end."])
def test_names_that_windows_forbids_are_escaped_there(name):
    path = local_path(Path("run"), name, windows=True)
    assert "%" in str(path) and ":" not in str(path) and path.parts[0] == "run"


def test_service_needs_only_what_its_kit_has():
    modules = [
        f"fleet.places.ssh.service.{it.stem}" for it in PACKAGE.glob("places/ssh/service/[a-z]*.py")
    ]
    absent = "import sys; sys.modules.update(rich=None, cryptography=None, rattler=None)"
    done = subprocess.run([sys.executable, "-c", f"{absent}; import {', '.join(modules)}"])
    assert done.returncode == 0
