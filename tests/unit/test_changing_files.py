"""What is kept under a hash is what was hashed."""

import io
import tarfile

import pytest

from fleet.cli.output import Output
from fleet.common.errors import InputError
from fleet.common.filesets import File, fingerprint, write_folder, write_tar
from fleet.places.ssh.sending import Sent
from fleet.runtimes.cache import Cache

CHANGES = pytest.mark.parametrize("other", [b"LEVEL", b"lev", b"level and more", b""])


@pytest.fixture
def level(tmp_path, monkeypatch):
    monkeypatch.setenv("FLEET_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "level0").write_bytes(b"level")
    return tmp_path / "level0"


def hashed_then_changed(level, other):
    files = {"data/level0": File(level)}
    fingerprint(files)
    level.write_bytes(other)
    return files


@CHANGES
def test_changed_file_is_neither_packed_nor_written(level, other, tmp_path):
    files = hashed_then_changed(level, other)
    with pytest.raises(InputError, match="level0 changed while"):
        write_tar(files, io.BytesIO())
    with pytest.raises(InputError, match="level0 changed while"):
        write_folder(files, tmp_path / "out")
    assert not (tmp_path / "out/data/level0").exists()


@pytest.mark.parametrize("size", [10, 300_000])
def test_size_that_changes_in_the_middle_of_packing_is_refused(level, size):
    class Meddling(io.BytesIO):
        def write(self, content):
            level.write_bytes(bytes(size))
            return super().write(content)

    level.write_bytes(bytes(100_000))
    with pytest.raises(InputError, match="changed while"):
        write_tar({"level0": File(level)}, Meddling())


def test_file_that_was_changed_back_is_packed(level):
    files, packed = hashed_then_changed(level, b"level"), io.BytesIO()
    write_tar(files, packed)
    with tarfile.open(fileobj=io.BytesIO(packed.getvalue())) as archive:
        assert archive.extractfile("data/level0").read() == b"level"


@CHANGES
def test_process_cache_keeps_nothing_wrong(level, other, tmp_path):
    files = hashed_then_changed(level, other)
    with pytest.raises(InputError, match="changed while"):
        Cache(Output()).copy("build", files)
    assert not list((tmp_path / "cache/process").iterdir())
    level.write_bytes(b"level")
    assert (Cache(Output()).copy("build", files) / "data/level0").read_bytes() == b"level"


@CHANGES
def test_copies_of_what_was_sent_keep_nothing_wrong(level, other, tmp_path):
    with pytest.raises(InputError, match="changed while"):
        Sent("host").remember(hashed_then_changed(level, other))
    assert not list((tmp_path / "cache/sent").iterdir())
