"""Files travel in compressed pieces, which bounds memory and lets a broken transfer resume."""

from collections.abc import Iterator
from pathlib import Path

import zstandard

from fleet.agent.spans import PIECE_BYTES as PIECE_BYTES
from fleet.agent.spans import read_span as read_span

# How far the content of a file may have shifted and still be found in its earlier version.
_MARGIN = 2 << 20
_WINDOW_LOG = 24


def spans(start: int, size: int) -> Iterator[tuple[int, int]]:
    """The offset and length of each piece. There is always one, so that the end is announced."""
    for offset in range(start, max(size, start + 1), PIECE_BYTES):
        yield offset, min(PIECE_BYTES, size - offset)


def reference(earlier: Path | None, offset: int) -> bytes:
    """The part of a file's earlier version against which the piece at this offset is packed."""
    start = max(0, offset - _MARGIN)
    return read_span(earlier, start, offset - start + PIECE_BYTES + _MARGIN) if earlier else b""


def pack(content: bytes, against: bytes = b"") -> bytes:
    if not against:
        return zstandard.ZstdCompressor(level=3).compress(content)
    # Tables large enough to index the whole of the reference.
    tuning = zstandard.ZstdCompressionParameters.from_level(
        9, window_log=_WINDOW_LOG, hash_log=_WINDOW_LOG, chain_log=_WINDOW_LOG, min_match=6
    )
    compressor = zstandard.ZstdCompressor(dict_data=_dictionary(against), compression_params=tuning)
    return compressor.compress(content)


def unpack(packed: bytes, against: bytes = b"") -> bytes:
    if not 0 <= zstandard.frame_content_size(packed) <= PIECE_BYTES:
        raise zstandard.ZstdError("a piece is larger than pieces are")
    dictionary = _dictionary(against) if against else None
    return zstandard.ZstdDecompressor(dict_data=dictionary).decompress(packed)


def _dictionary(content: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(content, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
