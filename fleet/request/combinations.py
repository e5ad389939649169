"""Lists a sweep's runs: every combination of the values of `--set` and of the seeds."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fleet.common.errors import InputError
from fleet.request.assignments import Assignments, alternatives, as_text

MOST_RUNS = 500
_LONGEST_NAME = 120


@dataclass(frozen=True)
class Combination:
    name: str
    changes: dict[str, str]
    seed: int | None


def as_lists(given: Assignments) -> Assignments:
    """The API's lists of values, as `--set` takes them."""
    if not isinstance(given, Mapping):
        return given
    return {
        key: ",".join(map(as_text, it)) if isinstance(it, (list, tuple, range)) else it
        for key, it in given.items()
    }


def combinations(changes: Mapping[str, str], seeds: Sequence[int]) -> list[Combination]:
    """Each seed's runs come together, so that an early look covers every setting."""
    values = {key: _values(key, text) for key, text in changes.items()}
    if (count := math.prod(map(len, values.values())) * max(1, len(seeds))) > MOST_RUNS:
        raise InputError(
            f"That is {count:,} runs, and a sweep may have {MOST_RUNS}.",
            "Give fewer values or seeds, or split it into several sweeps.",
        )
    if not (values or seeds):
        raise InputError(
            "The sweep varies nothing.", "Add --seeds 1,2,3, or --set learning_rate=1e-4,3e-4."
        )
    varied = [key for key, it in values.items() if len(it) > 1] or ([] if seeds else list(values))
    settings = [dict(zip(values, it, strict=True)) for it in itertools.product(*values.values())]
    names = _distinct([_name({key: it[key] for key in varied}) for it in settings])
    each_seed: Sequence[int | None] = seeds or [None]
    return [
        Combination(
            "_".join(filter(None, [name, None if seed is None else f"seed-{seed}"])), it, seed
        )
        for seed in each_seed
        for name, it in zip(names, settings, strict=True)
    ]


def _values(key: str, text: str) -> list[str]:
    found = alternatives(key, text)
    if not found:
        raise InputError(f"--set {key} has no value.", "Write it as KEY=VALUE,VALUE.")
    if len(set(found)) < len(found):
        raise InputError(f"--set {key} gives a value twice.", "For repeats, use --seeds.")
    return found


def _name(varied: Mapping[str, str]) -> str:
    """Of characters that every system allows in a folder's name, and no shell minds."""
    ends = {key: key.rpartition(".")[2] for key in varied}
    counts = Counter(ends.values())
    parts = (f"{end if counts[end] == 1 else key}-{varied[key]}" for key, end in ends.items())
    return "_".join(re.sub(r"[^A-Za-z0-9_.+-]+", "-", it).strip("-.") for it in parts)


def _distinct(names: list[str]) -> list[str]:
    """Numbers them all if two would share a folder, or one is too long."""
    are_distinct = len({it.lower() for it in names}) == len(names)
    if are_distinct and max(map(len, names)) <= _LONGEST_NAME:
        return names
    return [f"{index}_{it[:_LONGEST_NAME]}".rstrip(".") for index, it in enumerate(names, 1)]
