import hashlib
import random

import pytest
from rebuild import changed_a_little

from fleet.common.errors import HostError
from fleet.common.filesets import File
from fleet.places.remote.fetching import RemoteTransfer
from fleet.places.ssh.sending import Sent, send_files


class Cut(Exception):
    pass


def cut_after(connection, name, calls):
    """Ends the connection in place of the next such call."""
    exchange, left = connection.exchange, iter(range(calls))

    def cutting(called, *payload, **arguments):
        if called == name and next(left, None) is None:
            connection.close()
            raise Cut
        return exchange(called, *payload, **arguments)

    connection.exchange = cutting


def has_blob(lab, run_id, content):
    digest = hashlib.sha256(content).hexdigest()
    return lab.shell("lab1", f"sha256sum /home/dev/{run_id}/cache/blobs/{digest}").startswith(
        digest
    )


def fetch_run(connection, run_id, folder):
    """One pass. Returns how many files were fetched, and whether they are all that were lacking."""
    transfer = RemoteTransfer(connection, run_id, folder)
    wanted, fetched = transfer.compare().wanted, transfer.bring()
    return len(fetched), fetched == wanted


def test_changed_file_travels_as_its_difference(connect, lab, run_id, tmp_path, monkeypatch):
    connection = connect()
    monkeypatch.setenv("FLEET_CACHE_DIR", str(tmp_path))
    first = random.Random(1).randbytes(9_000_000)
    second = changed_a_little(first, random.Random(0))
    send_files(connection, "", {"level0": File(first), "empty": File(b"")}, Sent("here"))
    before = connection.bytes_sent
    send_files(connection, "", {"level0": File(second), "empty": File(b"")}, Sent("here"))
    assert connection.bytes_sent - before < len(second) / 50
    assert has_blob(lab, run_id, second) and has_blob(lab, run_id, b"")
    assert len([path for path in (tmp_path / "sent").iterdir() if not path.suffix]) == 2


def test_cut_upload_resumes(connect, lab, run_id):
    content = random.Random(2).randbytes(22 << 20)
    first = connect()
    cut_after(first, "blobs.put", 4)
    with pytest.raises(Cut):
        send_files(first, "", {"big": File(content)})
    second = connect()
    send_files(second, "", {"big": File(content)})
    assert second.bytes_sent < len(content) / 2
    assert has_blob(lab, run_id, content)


def test_collection_resumes_adds_to_logs_and_mends_damage(connect, lab, run_id, tmp_path):
    first = connect()
    there = f"/home/dev/{run_id}/runs/r"
    lab.shell(
        "lab1",
        f"mkdir -p {there}/fleet; cd {there}; head -c 14000000 /dev/urandom > core.zst;"
        'head -c 900000 /dev/urandom > fleet/trainer.log; echo odd > "it\'s \\$(a); b";'
        "touch empty; ln -s /etc/passwd link; ln -s /etc folder; chown -Rh dev ..",
    )
    cut_after(first, "results.pieces_of", 2)
    with pytest.raises(Cut):
        fetch_run(first, "r", tmp_path)
    assert not (tmp_path / "core.zst").exists()

    second, received = connect(), []
    exchange = second.exchange
    second.exchange = lambda *a, **k: received.append(exchange(*a, **k)) or received[-1]
    assert fetch_run(second, "r", tmp_path)[1]
    assert sum(len(payload) for _, payload in received) < 8_000_000

    received.clear()
    lab.shell("lab1", f"echo more >> {there}/fleet/trainer.log")
    (tmp_path / "it's $(a); b").write_text("bad\n")
    assert fetch_run(second, "r", tmp_path) == (2, True)
    assert sum(len(payload) for _, payload in received) < 100
    sums = lab.shell("lab1", f"cd {there}; find . -type f -not -name '.*' -exec sha256sum {{}} +")
    here = {
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  ./{path.relative_to(tmp_path)}"
        for path in tmp_path.rglob("*")
        if path.is_file()
    }
    assert here == set(sums.splitlines()) and len(here) == 4


@pytest.mark.parametrize(
    "name", ["../outside", "/tmp/outside", "a\\..\\..\\outside", "link/outside"]
)
def test_host_cannot_have_a_file_written_outside_the_run_folder(tmp_path, name):
    class LyingHost:
        def call(self, *_, **__):
            return {"files": {name: [0, hashlib.sha256().hexdigest()]}, "state": ""}

    (tmp_path / "run").mkdir()
    (tmp_path / "run/link").symlink_to(tmp_path)
    with pytest.raises(HostError, match="outside the run folder"):
        fetch_run(LyingHost(), "r", tmp_path / "run")
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
