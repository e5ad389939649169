"""A host that takes only a password, as rented ones do."""

import psutil
import pytest

PASSWORD = "it's $ecret ü"


@pytest.fixture
def rented(laptop, lab, run_id, tmp_path):
    """The user's name. The laptop has no key yet."""
    user = f"rented-{run_id}"
    lab.shell("lab1", f"useradd --create-home --groups sudo {user}")
    script = 'printf "%s:%s" "$1" "$2" | chpasswd'
    lab.container("lab1").exec_run(["sh", "-c", script, "sh", user, PASSWORD])
    (laptop.path / "config").write_text(
        f"Host rented\n  HostName {lab.resolved('lab1', 'hostname')}\n  User {user}\n"
        f"  UserKnownHostsFile {lab.folder}/known_hosts\n  IdentityFile {tmp_path}/ssh/id_ed25519\n"
    )
    (laptop.path / "fleet.yaml").write_text("ssh_config: config\n")
    return user


def logins(lab, user):
    return lab.container("lab1").logs().decode().count(f"Accepted password for {user} ")


def test_password_is_asked_in_a_terminal_and_kept_nowhere(laptop, lab, rented, tmp_path):
    assert "installs a key" in laptop.fleet("status", "--host=rented", expect=3).stderr
    asked = laptop.in_terminal("status", "--host=rented", "--json")
    for answer in ("wrong", PASSWORD):
        asked.expect("password: ")
        asked.sendline(answer)
    assert psutil.Process(asked.pid).children() == []
    code, shown = laptop.outcome_of(asked)
    assert (code, logins(lab, rented)) == (0, 1) and "[]" in shown and "ecret" not in shown
    assert not [it for it in tmp_path.rglob("*") if it.is_file() and b"$ecret" in it.read_bytes()]


@pytest.mark.long
def test_provision_logs_in_once_and_installs_a_new_key(laptop, lab, rented, tmp_path):
    asked = laptop.in_terminal("provision", "rented")
    for question, answer in [("password: ", PASSWORD), ("a new key.*y/N", "y"), ("Go ahead", "y")]:
        asked.expect(question)
        asked.sendline(answer)
    code, shown = laptop.outcome_of(asked)
    assert (code, logins(lab, rented)) == (0, 1), shown
    assert "docker" in lab.shell("lab1", f"id {rented}")
    assert (tmp_path / "ssh/id_ed25519").stat().st_mode & 0o777 == 0o600
    assert laptop.json("status", "--host=rented") == []
