import random


def changed_a_little(content, seed=0):
    """As by a rebuild: a few bytes every 4 kB, and an insertion that shifts all that follows."""
    luck, changed = random.Random(seed), bytearray(content)
    for offset in range(0, len(changed) - 4, 4096):
        changed[offset : offset + 4] = luck.randbytes(4)
    changed[1000:1000] = luck.randbytes(777)
    return bytes(changed)
