"""Reads a file that is still growing."""

from collections.abc import Callable

MOST_AT_ONCE = 1 << 20


class Tail:
    def __init__(self, read: Callable[[str, int], bytes], name: str, offset: int = 0) -> None:
        self._read = read
        self.name = name
        self._offset = offset

    def read(self, *, whole_lines: bool = False) -> bytes:
        """What has been added since the last call, up to 1 MiB."""
        content = self._read(self.name, self._offset)
        if whole_lines and (b"\n" in content or len(content) < MOST_AT_ONCE):
            content = content[: content.rfind(b"\n") + 1]
        self._offset += len(content)
        return content

    def lines(self) -> list[str]:
        return self.read(whole_lines=True).decode(errors="replace").splitlines()
