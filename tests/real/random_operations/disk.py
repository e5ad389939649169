"""A disk for results that can be filled in an instant."""

import errno
import shutil
import subprocess
from contextlib import contextmanager

import pytest

# More than Fleet keeps in reserve. A tmpfs takes memory only for what it holds.
_ROOMY = 4 << 30


class Disk:
    def __init__(self, path):
        self.path = path

    @contextmanager
    def full(self):
        ballast = self.path / "ballast"
        self._resize(shutil.disk_usage(self.path).used + (4 << 20))
        try:
            with pytest.raises(OSError) as refusal, ballast.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(4096))
            assert refusal.value.errno == errno.ENOSPC
            yield
        finally:
            self._resize(_ROOMY)
            ballast.unlink()

    def _resize(self, size):
        subprocess.run(["mount", "-o", f"remount,size={size}", self.path], check=True)


@contextmanager
def mounted_disk(path):
    path.mkdir()
    words = ["mount", "-t", "tmpfs", "-o", f"size={_ROOMY}", "results", path]
    if problem := subprocess.run(words, capture_output=True, text=True).stderr:
        pytest.skip(f"needs the right to mount a tmpfs: {problem}")
    try:
        yield Disk(path)
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)
