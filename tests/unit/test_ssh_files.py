"""The SSH config and known_hosts, as Fleet reads them for Fabric."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.common.errors import InputError
from fleet.places.ssh.known_hosts import _names
from fleet.places.ssh.ssh_config import target_of
from fleet.places.ssh.targets import Target
from fleet.settings.hosts import Host


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_included_file_counts_in_its_place_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "more.conf").write_text("Host box\n  Port 2200\nHost other\n  User nobody\n")
    config = f'INCLUDE "{tmp_path}/*.conf"\r\nUser me\r\nhost box\r\n  HostName=10.0.0.1\r\n'
    (tmp_path / "config").write_bytes(config.encode(encoding))
    target = target_of(Host("box", str(tmp_path / "config")))
    assert (target.user, target.known_as) == ("me", "[10.0.0.1]:2200")
    assert target_of(Host("you@box:22", str(tmp_path / "config"))).known_as == "10.0.0.1"


@pytest.mark.parametrize("text", ["Include {}", "Port many", "Host"])
def test_config_that_makes_no_sense_is_refused(tmp_path, text):
    (tmp_path / "config").write_text(text.format(f'"{tmp_path / "config"}"'))
    with pytest.raises(InputError, match="Cannot read the SSH config"):
        target_of(Host("box", str(tmp_path / "config")))


WORDS = st.sampled_from(
    [
        "Host",
        "Match",
        "all",
        "host",
        "Port",
        "User",
        "HostName",
        "=",
        "*",
        '"',
        "%",
        "x",
        "22",
        "\n",
    ]
)


@given(st.lists(WORDS, max_size=12))
def test_any_config_gives_a_target_or_a_message(tmp_path_factory, words):
    path = tmp_path_factory.getbasetemp() / "ssh_config"
    path.write_text(" ".join(words))
    with suppress(InputError):
        assert target_of(Host("x", str(path))).known_as


@pytest.mark.parametrize(
    ("patterns", "matches"),
    [
        ("a,[box]:22", True),
        ("[b?x]:*", True),
        ("*,![box]:22", False),
        ("box", False),
        ("|1|x", False),
    ],
)
def test_entry_of_known_hosts_names_a_host_as_for_openssh(patterns, matches):
    assert _names(patterns, "[box]:22") == matches


def test_known_hosts_files_may_have_spaces_in_their_paths():
    listed = r"C:\Users\Jo Ann/.ssh/known_hosts C:\Users\Jo Ann/.ssh/known_hosts2"
    files = Target({"userknownhostsfile": [listed]}).known_hosts_files
    assert [it.name for it in files[:2]] == ["known_hosts", "known_hosts2"]
