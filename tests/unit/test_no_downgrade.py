"""Neither the runtime nor a signature check silently gives way to a weaker one."""

import functools
import http.server
import shutil
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

from fleet.cli.output import Output
from fleet.common.errors import HostError
from fleet.images import debian_mirror
from fleet.images.debian_mirror import SUITE, Mirror
from fleet.runtimes import engine
from fleet.runtimes.process_runtime import ProcessRuntime
from fleet.runtimes.registry import choose_runtime
from tests.support.marks import not_on_windows

RELEASE = "Suite: stable\n"


@not_on_windows
def test_auto_takes_processes_only_if_there_is_no_engine(monkeypatch, capsys):
    monkeypatch.setattr(engine, "_FIRST_ANSWER_SECONDS", 0.2)
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as silent:
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/engine.sock")
        assert isinstance(choose_runtime("auto", Output()), ProcessRuntime)
        assert "Using the process runtime" in capsys.readouterr().err
        silent.bind(f"{folder}/engine.sock")
        silent.listen()
        with pytest.raises(HostError, match=r"did not answer within .*\n.*--runtime process"):
            choose_runtime("auto", Output())


@pytest.fixture(scope="module")
def gpg():
    if not (shutil.which("gpg") and shutil.which("gpgv")):
        pytest.skip("needs gpg and gpgv")
    with tempfile.TemporaryDirectory() as home:

        def run(*words, text=""):
            command = ["gpg", "--homedir", home, "--batch", "--passphrase", "", *words]
            return subprocess.run(
                command, input=text.encode(), capture_output=True, check=True
            ).stdout

        for name in ("trusted", "stranger"):
            run("--quick-generate-key", name, "ed25519", "sign")
        yield run
        subprocess.run(["gpgconf", "--homedir", home, "--kill", "gpg-agent"], check=True)


@pytest.fixture
def release_of(gpg, tmp_path, monkeypatch):
    """Serves a file as a mirror's InRelease, and gives what Fleet makes of it."""
    (tmp_path / "keyring.gpg").write_bytes(gpg("--export", "trusted"))
    monkeypatch.setattr(debian_mirror, "_KEYRING", tmp_path / "keyring.gpg")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    path = Path(tmp_path, "dists", SUITE, "InRelease")
    path.parent.mkdir(parents=True)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def read(content):
            path.write_bytes(content)
            return Mirror(f"http://127.0.0.1:{server.server_port}")._release()

        yield read
        server.shutdown()


def signed(gpg, *keys):
    return gpg(*(f"--local-user={key}" for key in keys), "--clearsign", text=RELEASE)


@pytest.mark.parametrize("keys", [["trusted"], ["stranger", "trusted"]])
def test_one_good_signature_is_enough(gpg, release_of, keys):
    assert release_of(signed(gpg, *keys)) == RELEASE


def test_list_whose_signature_does_not_verify_is_refused(gpg, release_of):
    good, strange = signed(gpg, "trusted"), signed(gpg, "stranger")
    for content in (good.replace(b"stable", b"edited"), strange, RELEASE.encode(), good + strange):
        with pytest.raises(HostError, match="valid signature"):
            release_of(content)
