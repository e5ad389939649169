"""Reads the files inside data.unity3d, unpacking only the blocks that are asked for."""

import bisect
import itertools
import lzma
from functools import lru_cache, partial

import cramjam

from fleet.builds.serialized import Cursor, Read

_LARGEST_BLOCK = 256 << 20
_INDEX_AT_END, _PADDED = 0x80, 0x200


def unity_version(read: Read) -> str:
    return _header(read)[2]


def members(read: Read, size: int) -> dict[str, Read]:
    cursor, version, _ = _header(read)
    packed, unpacked, flags = cursor.take(">8xIII")
    start = _aligned(cursor.position) if version >= 7 else cursor.position
    index_start = size - packed if flags & _INDEX_AT_END else start
    index = Cursor(_unpack(read(index_start, packed), unpacked, flags), 16)
    start += 0 if flags & _INDEX_AT_END else packed
    blocks = [index.take(">IIH") for _ in range(index.take(">I")[0])]
    packed_at = list(
        itertools.accumulate(
            (it[1] for it in blocks), initial=_aligned(start) if flags & _PADDED else start
        )
    )
    unpacked_at = list(itertools.accumulate((it[0] for it in blocks), initial=0))

    @lru_cache(4)
    def block(number: int) -> bytes:
        length, packed_length, how = blocks[number]
        return _unpack(read(packed_at[number], packed_length), length, how)

    def read_member(begin: int, length: int, offset: int, wanted: int) -> bytes:
        position, end, parts = begin + offset, begin + min(length, offset + wanted), []
        while position < end:
            number = bisect.bisect_right(unpacked_at, position) - 1
            skipped = unpacked_at[number]
            parts.append(block(number)[position - skipped : end - skipped])
            position += len(parts[-1])
        return b"".join(parts)

    found: dict[str, Read] = {}
    for _ in range(index.take(">I")[0]):
        begin, length = index.take(">QQ4x")
        found[index.ended_text()] = partial(read_member, begin, length)
    return found


def _header(read: Read) -> tuple[Cursor, int, str]:
    cursor = Cursor(read(0, 256))
    if cursor.ended_text() != "UnityFS":
        raise ValueError("not a bundle")
    version = cursor.take(">I")[0]
    cursor.ended_text()
    return cursor, version, cursor.ended_text()


def _aligned(position: int) -> int:
    return position + -position % 16


def _unpack(packed: bytes, length: int, flags: int) -> bytes:
    if length > _LARGEST_BLOCK:
        raise ValueError("too large a block")
    try:
        if flags & 0x3F == 1:  # Unity leaves the length out of LZMA's header.
            whole = packed[:5] + length.to_bytes(8, "little") + packed[5:]
            packed = lzma.LZMADecompressor(lzma.FORMAT_ALONE, 2 * _LARGEST_BLOCK).decompress(
                whole, length
            )
        elif flags & 0x3F:
            packed = _unpack_lz4(packed, length)
    except (lzma.LZMAError, cramjam.DecompressionError):
        raise ValueError("a damaged block") from None
    if len(packed) != length:
        raise ValueError("a damaged block")
    return packed


def _unpack_lz4(packed: bytes, length: int) -> bytes:
    """cramjam wants the length before the block."""
    return bytes(cramjam.lz4.decompress_block(length.to_bytes(4, "little") + packed))
