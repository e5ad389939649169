"""Each test runs with OpenSSH and with Fabric."""

import json
import socket
import subprocess
from contextlib import suppress

import pytest

from fleet.places.ssh.tunnel import tunnel
from tests.support.project import wait_until


@pytest.fixture(autouse=True)
def with_each_client(laptop, client):
    with (laptop.path / "fleet.yaml").open("a") as settings:
        settings.write(f"ssh_client: {client}\n")


def write_config(laptop, lab, text):
    """What comes first wins, so the text overrides the lab's own entries."""
    (laptop.path / "config").write_text(f"{text}\nMatch all\n  Include {lab.ssh_config}\n")
    return ["--ssh-config", "config"]


def test_alias_behind_a_jump_host_in_an_included_file(laptop, lab):
    # This address means lab1 only when dialled from lab1.
    config = write_config(
        laptop,
        lab,
        f"Host inner\n  HostName 127.0.0.1\n  ProxyJump lab1\n  User guest\n"
        f"  HostKeyAlias {lab.resolved('lab1', 'hostname')}\n"
        f"  IdentityFile {lab.folder}/key\n  UserKnownHostsFile {lab.folder}/known_hosts",
    )
    odd = "~/it's $(touch x); b"
    assert laptop.json("status", "--host", "inner", "--host-dir", odd, *config) == []
    assert "it's $(touch x); b" in lab.shell("lab1", "ls /home/guest; test ! -e /home/guest/x")


def test_user_host_and_port_with_a_key_that_has_a_passphrase_in_the_agent(laptop, lab, tmp_path):
    key, agent_socket = tmp_path / "key", tmp_path / "a"
    key.write_bytes((lab.folder / "key").read_bytes())
    key.chmod(0o600)
    (tmp_path / "key.pub").write_bytes((lab.folder / "key.pub").read_bytes())
    subprocess.run(["ssh-keygen", "-q", "-p", "-P", "", "-N", "secret", "-f", key], check=True)
    (laptop.path / "config").write_text(f"UserKnownHostsFile {lab.folder}/known_hosts\n")
    host = f"dev@{lab.resolved('lab1', 'hostname')}:22"
    words = ["status", "--host", host, "--identity", key, "--ssh-config", "config"]
    laptop.variables["SSH_AUTH_SOCK"] = str(agent_socket)
    assert "must be in ssh-agent" in laptop.fleet(*words, expect=3).stderr

    with subprocess.Popen(["ssh-agent", "-D", "-a", agent_socket], stdout=subprocess.PIPE) as agent:
        try:
            agent.stdout.readline()
            subprocess.run(["ssh-add", "-q", lab.folder / "key"], env=laptop.variables, check=True)
            assert isinstance(laptop.json(*words), list)
        finally:
            agent.terminate()


@pytest.mark.parametrize("policy", ["ask", "no"])
def test_changed_host_key_is_refused_even_if_the_config_would_allow_it(laptop, lab, policy):
    other_key = (lab.folder / "key.pub").read_text()
    (laptop.path / "known").write_text(f"{lab.resolved('lab1', 'hostname')} {other_key}")
    settings = f"UserKnownHostsFile {laptop.path}/known\nStrictHostKeyChecking {policy}"
    config = write_config(laptop, lab, settings)
    for words in (["status", "--host", "lab1"], ["provision", "lab1"]):
        assert "its host key has changed" in laptop.fleet(*words, *config, expect=3).stderr


def test_unknown_host_key_is_refused_where_nobody_can_be_asked(laptop, lab):
    config = write_config(laptop, lab, f"UserKnownHostsFile {laptop.path}/known")
    shown = laptop.fleet("status", "--host", "lab1", *config, expect=3).stderr
    assert "its host key is not known" in shown


def test_closed_port_and_silent_server_give_exit_3_and_the_reason(laptop, lab):
    laptop.sample()
    closed = f"dev@{lab.resolved('lab1', 'hostname')}:23"
    assert "nothing listens" in laptop.train("a", "--host", closed, expect=3).stderr
    with socket.create_server(("127.0.0.1", 0)) as silent:
        config = write_config(laptop, lab, "ConnectTimeout 1")
        host = f"127.0.0.1:{silent.getsockname()[1]}"
        assert "does not answer" in laptop.train("a", "--host", host, *config, expect=3).stderr
    assert not (laptop.path / "results").exists()


def test_host_is_captured_and_compared_with_its_own_snapshot(laptop, lab):
    laptop.fleet("capture", "--host", "lab1", "--python", "python3", "--out", "lab.json")
    found = json.loads((laptop.path / "lab.json").read_text())
    assert found["python"]["executable"] == "/usr/bin/python3" and found["system"]["id"] == "debian"
    assert laptop.json("diff", "lab.json", "lab1", "--python", "python3")["breaking"] == []
    refused = laptop.fleet("capture", "--host", "lab1", "--python", "it's $(absent)", expect=2)
    assert "lab1: Cannot ask it's $(absent)" in refused.stderr


def test_hashed_entry_is_known_and_a_revoked_or_other_kind_of_key_is_not(laptop, lab):
    known, own = laptop.path / "known", (lab.folder / "lab1/host_key.pub").read_text()
    address = lab.resolved("lab1", "hostname")
    words = ["status", "--host=lab1", *write_config(laptop, lab, f"UserKnownHostsFile {known}")]
    known.write_text(f"# mine\r\n{address} {(lab.folder / 'key.pub').read_text()}{address} {own}")
    subprocess.run(["ssh-keygen", "-q", "-H", "-f", known], check=True, capture_output=True)
    assert isinstance(laptop.json(*words), list)

    known.write_text(f"{address} {own}@revoked * {own}")
    assert "revoked" in laptop.fleet(*words, expect=3).stderr
    subprocess.run(["ssh-keygen", "-qt", "ecdsa", "-N", "", "-f", laptop.path / "k"], check=True)
    known.write_text(f"{address} {(laptop.path / 'k.pub').read_text()}")
    assert "its host key has changed" in laptop.fleet(*words, expect=3).stderr


def test_new_host_key_is_asked_about_in_a_terminal_and_then_known(laptop, lab):
    config = write_config(laptop, lab, f"UserKnownHostsFile {laptop.path}/known")
    asked = laptop.in_terminal("status", "--host=lab1", *config)
    asked.expect(r"SHA256:\S+.*yes/no")
    asked.sendline("yes")
    assert laptop.outcome_of(asked)[0] == 0
    assert isinstance(laptop.json("status", "--host=lab1", *config), list)


def test_proxy_that_serves_only_terminals_is_named(laptop, lab, run_id):
    key, said = (lab.folder / "key.pub").read_text(), "Your SSH client doesn't support PTY"
    lab.shell("lab1", f"useradd -m -p '*' {run_id}; mkdir /home/{run_id}/.ssh")
    write = 'printf %s "$1" > "$2"'
    line = f'command="echo \\"Error: {said}\\"" {key}'
    keys = f"/home/{run_id}/.ssh/authorized_keys"
    lab.container("lab1").exec_run(["sh", "-c", write, "sh", line, keys])
    for words in (["status", "--host", f"{run_id}@lab1"], ["provision", f"{run_id}@lab1"]):
        assert "SSH over exposed TCP" in laptop.fleet(*words, expect=3).stderr


def test_port_of_the_host_is_brought_here(connect):
    def banner(port):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), 20) as reached:
            return reached.recv(4)

    with tunnel(connect().transport, 22) as port:
        assert wait_until(lambda: banner(port), "the tunnel answers", seconds=60) == b"SSH-"
