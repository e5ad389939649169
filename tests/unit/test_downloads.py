"""A build at an https address, on a server of this test's own."""

import datetime
import hashlib
import ipaddress
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.builds import set_package, zipped


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        content, limit = self.server.content, self.server.most_bytes
        tag = f'"{hashlib.sha256(content).hexdigest()}"'
        resumes = self.headers["If-Range"] == tag
        start = int(self.headers["Range"][6:-1]) if resumes else 0
        status = 304 if self.headers["If-None-Match"] == tag else 206 if resumes else 200
        self.send_response(404 if "absent" in self.path else status)
        self.send_header("ETag", tag)
        self.send_header("Content-Type", "text/html" if "page" in self.path else "application/zip")
        self.send_header("Content-Length", len(content) - start)
        if resumes:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.end_headers()
        if status != 304:
            self.server.sent += len(content[start:limit])
            self.wfile.write(content[start:limit])

    def log_message(self, *_):
        pass


def write_certificate(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now()
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed, pem = builder.add_extension(address, False).sign(key, hashes.SHA256()), serialization
    secret = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    path.write_bytes(signed.public_bytes(pem.Encoding.PEM) + secret)


@pytest.fixture
def server(fleet, project, monkeypatch):
    write_certificate(certificate := project.path / "server.pem")
    for name in ("PIP_CERT", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"):
        monkeypatch.setenv(name, str(certificate))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    (project.path / "build/BallBalance_Data/level0.resS").write_bytes(bytes(500_000))
    with HTTPServer(("127.0.0.1", 0), Handler) as made:
        made.socket = context.wrap_socket(made.socket, server_side=True)
        made.content = zipped(project.path / "build", project.path / "b.zip").read_bytes()
        made.sent, made.most_bytes = 0, None
        made.url = f"https://127.0.0.1:{made.server_port}/b.zip"
        threading.Thread(target=made.serve_forever, args=[0.01], daemon=True).start()
        yield made
        made.shutdown()


def test_download_is_kept_until_it_changes_and_serves_offline(server, inspect, fleet, project):
    assert inspect(server.url) == inspect(server.url) == inspect("build")
    assert server.sent == len(server.content)
    set_package(project.path / "build/BallBalance.x86_64", "3.0.0", "4.0.0")
    server.content = zipped(project.path / "build", project.path / "b.zip").read_bytes()
    assert inspect(server.url)["unity_package"] == "4.0.0"
    server.shutdown()
    server.server_close()
    code, out, err = fleet("inspect", server.url)
    assert code == 0 and "4.0.0" in out and "from before" in err


def test_broken_download_goes_on_where_it_stopped(server, inspect):
    server.most_bytes = 300_000
    assert "What has arrived is kept" in inspect(server.url, expect=3)["fix"]
    server.sent, server.most_bytes = 0, None
    assert inspect(server.url) == inspect("build")
    assert server.sent < len(server.content) - 250_000


def test_untrusted_server_is_refused(server, inspect, project):
    write_certificate(project.path / "server.pem")
    assert "certificate is not trusted" in inspect(server.url, expect=3)["error"]


@pytest.mark.parametrize(("name", "said"), [("absent", "answered 404"), ("page", "a web page")])
def test_what_is_no_build_is_named_without_the_addresss_secrets(server, inspect, name, said):
    url = server.url.replace("//", "//me:S3CRET@") + f"/{name}?token=S3CRET"
    refusal = inspect(url, expect=2)
    assert said in refusal["error"] and "S3CRET" not in json.dumps(refusal)


def test_secrets_of_the_address_stay_out_of_the_runs_files(server, fleet, project):
    code, _, err = fleet("render", "--env", f"{server.url}?token=S3CRET", "--out", "out")
    assert code == 0 and "S3CRET" not in err
    files = [it for it in (project.path / "out").rglob("*") if it.is_file()]
    assert files and not any(b"S3CRET" in it.read_bytes() for it in files)
