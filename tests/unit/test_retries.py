"""Downloads get past a busy server and a body that breaks off."""

import hashlib
import runpy
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import MagicMock

import pytest
import requests

from fleet.builds.downloads import download
from fleet.common.errors import HostError
from fleet.common.locations import shipped
from fleet.images.debian_mirror import Mirror

CONTENT = bytes(range(256)) * 1024
HALF = len(CONTENT) // 2
DIGEST = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        start = int((self.headers["Range"] or "bytes=0-")[6:-1])
        self.server.starts.append(start)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if isinstance(fault, int):
            self.send_error(fault)
            return
        self.send_response(206 if start else 200)
        self.send_header("ETag", '"1"')
        self.send_header("Content-Length", len(CONTENT) - start)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(CONTENT) - 1}/{len(CONTENT)}")
        self.end_headers()
        self.wfile.write(CONTENT[start : HALF if fault == "cut" else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as made:
        made.starts, made.faults = [], [503, "cut"]
        made.url = f"http://127.0.0.1:{made.server_port}"
        threading.Thread(target=made.serve_forever, args=[0.01], daemon=True).start()
        yield made
        made.shutdown()


@pytest.fixture(scope="module")
def fetch():
    return runpy.run_path(str(shipped("images") / "scripts/install_lock.py"))["fetch"]


def test_installer_retries_and_continues(server, fetch, tmp_path):
    assert fetch(f"{server.url}/a.conda", tmp_path / "a") == DIGEST
    assert server.starts == [0, 0, HALF]


def test_installer_gives_up_when_it_gets_no_further(server, fetch, tmp_path):
    server.faults = ["cut"] * 5
    with pytest.raises(requests.RequestException):
        fetch(f"{server.url}/a.conda", tmp_path / "a")
    assert server.starts == [0, HALF]


@pytest.mark.parametrize(
    ("faults", "starts"), [([503, "cut"], [0, 0, HALF]), (["cut", 416], [0, HALF, 0])]
)
def test_build_download_retries_and_continues(server, tmp_path, faults, starts):
    server.faults = list(faults)
    assert download(f"{server.url}/b.zip", tmp_path, MagicMock()).read_bytes() == CONTENT
    assert server.starts == starts


def test_mirror_retries(server):
    assert Mirror(server.url).fetch("a.deb", DIGEST) == CONTENT
    assert len(server.starts) == 3


def test_mirror_that_stays_busy_is_named(server):
    server.faults = [503] * 5
    with pytest.raises(HostError, match="answered 503"):
        Mirror(server.url).fetch("a.deb", DIGEST)
    assert len(server.starts) == 3
