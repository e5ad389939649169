"""Finds every place of many literal texts at once."""

import importlib.util
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

# For each literal that a text has, where it starts, in order.
Places = dict[bytes, list[int]]


def finder(literals: Sequence[bytes]) -> Callable[[bytes], Places]:
    """ahocorasick-rs is installed only on the Pythons for which it has wheels."""
    if not importlib.util.find_spec("ahocorasick_rs"):
        return partial(one_by_one, literals)
    from ahocorasick_rs import BytesAhoCorasick, Implementation

    automaton = BytesAhoCorasick(list(literals), implementation=Implementation.DFA)

    def in_one_pass(text: bytes) -> Places:
        places: Places = defaultdict(list)
        for index, start, _ in automaton.find_matches_as_indexes(text, True):
            places[literals[index]].append(start)
        return places

    return in_one_pass


def one_by_one(literals: Sequence[bytes], text: bytes) -> Places:
    places: Places = defaultdict(list)
    for literal in literals:
        start = -1
        while (start := text.find(literal, start + 1)) >= 0:
            places[literal].append(start)
    return places
