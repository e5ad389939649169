"""The key with which this account logs in to hosts."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as formats
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from fleet.common.errors import InputError
from fleet.places.ssh.targets import public_file


@dataclass(frozen=True)
class OwnKey:
    # Of the private key. It need not exist yet.
    path: Path

    @classmethod
    def among(cls, files: Sequence[Path]) -> "OwnKey":
        """`files` are those that a login tries."""
        usual = (it for it in files if it.name == "id_ed25519")
        return cls(next(filter(Path.is_file, files), None) or next(usual, files[0]))

    def public_line(self) -> bytes:
        """As in authorized_keys. Makes the key if there is none."""
        if not self.path.exists():
            self._make()
        if public_file(self.path).is_file():
            return b" ".join(public_file(self.path).read_bytes().split()[:2]) + b"\n"
        return self._public_half() + b"\n"

    def _make(self) -> None:
        private = Ed25519PrivateKey.generate().private_bytes(
            formats.Encoding.PEM, formats.PrivateFormat.OpenSSH, formats.NoEncryption()
        )
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self.path, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(private)
        public_file(self.path).write_bytes(self._public_half() + b"\n")

    def _public_half(self) -> bytes:
        try:
            key = formats.load_ssh_private_key(self.path.read_bytes(), None).public_key()
        except (TypeError, ValueError, UnsupportedAlgorithm):
            raise InputError(
                f"{self.path} has no .pub file beside it, and Fleet cannot read it.",
                "Put its public key there, or name another key with --identity.",
            ) from None
        return key.public_bytes(formats.Encoding.OpenSSH, formats.PublicFormat.OpenSSH)
