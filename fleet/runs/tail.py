"""Reads a file that is still growing."""

from pathlib import Path

_MOST_AT_ONCE = 1 << 20


class Tail:
    def __init__(self, path: Path, *, from_end: bool = False) -> None:
        self.path = path
        self._offset = path.stat().st_size if from_end and path.is_file() else 0

    def read(self, *, whole_lines: bool = False) -> bytes:
        """What has been added since the last call, up to 1 MiB."""
        try:
            with self.path.open("rb") as file:
                file.seek(self._offset)
                content = file.read(_MOST_AT_ONCE)
        except FileNotFoundError:
            return b""
        if whole_lines and (b"\n" in content or len(content) < _MOST_AT_ONCE):
            content = content[: content.rfind(b"\n") + 1]
        self._offset += len(content)
        return content

    def lines(self) -> list[str]:
        return self.read(whole_lines=True).decode(errors="replace").splitlines()
