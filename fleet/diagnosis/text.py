"""Undoes what copying and pasting do to a log."""

import codecs
import html
import re
import string
from collections.abc import Iterator
from typing import IO

from fleet.common.text_files import decode

CHUNK_BYTES = 1 << 20

_LOWER_CASE = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_LEFT_OUT = b" \t\r\n\v\f'\"`*"
# The escape character itself is often lost, or spelt out.
_COLOUR = re.compile(
    rb"(?:\x1b|\^\[|\\u001b|\\x1b|\\033|\xe2\x90\x9b|\xef\xbf\xbd|)\[[0-9;]{1,20}m"
)
_ANY_COLOUR = re.compile(rb"\[[0-9;]{1,20}m")
_ENTITY = re.compile(rb"&(?:quot|apos|lt|gt|amp|nbsp|#3[49]|#x27);")
_TYPESET = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u00a0": " "}


def squeeze(text: bytes) -> bytes:
    """Drops case, quotes and whitespace, so that text matches however it was wrapped."""
    return text.translate(_LOWER_CASE, _LEFT_OUT)


def unsqueezed_position(text: bytes, position: int) -> int:
    """Where in the text the byte is that `squeeze` puts at this position."""
    low, high = 0, len(text)
    while high - low > 1:
        middle = (low + high) // 2
        kept = len(text[low:middle].translate(None, _LEFT_OUT))
        low, high, position = (
            (middle, high, position - kept) if kept <= position else (low, middle, position)
        )
    return low


def clean_chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """As UTF-8, with plain line ends and no colours."""
    chunk = stream.read(CHUNK_BYTES)
    # Only a byte-order mark counts, since a log may hold stray bytes or be cut anywhere.
    marked = decode(chunk[:4], "utf_16", "utf_32")
    decoder = codecs.getincrementaldecoder(marked.encoding if marked else "utf_8")("replace")
    while chunk:
        # So that no colour code is cut in two. UTF-16 with no mark only has zeros to lose.
        chunk += stream.readline(4096)
        yield _cleaned(decoder.decode(chunk).encode())
        chunk = stream.read(CHUNK_BYTES)


def _cleaned(chunk: bytes) -> bytes:
    chunk = (
        chunk.translate(None, b"\0\r")
        if b"\n" in chunk
        else chunk.replace(b"\r", b"\n").replace(b"\0", b"")
    )
    # A log has few different codes, and replacing each is far quicker than matching them all.
    for _ in range(40):
        if not (found := _ANY_COLOUR.search(chunk)):
            break
        code = _COLOUR.search(chunk, max(0, found.start() - 6))
        chunk = chunk.replace(code[0] if code else found[0], b"")
    if b"&" in chunk:
        for entity in set(_ENTITY.findall(chunk)):
            chunk = chunk.replace(entity, html.unescape(entity.decode()).encode())
    if not chunk.isascii():
        for typeset, plain in _TYPESET.items():
            chunk = chunk.replace(typeset.encode(), plain.encode())
    return chunk
