"""Loads the signatures, and turns their texts into patterns."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml

from fleet.diagnosis.text import squeeze

_FOLDER = Path(__file__).with_name("signatures")
# A regular expression in braces, which may itself hold counts in braces.
_EXPRESSION = re.compile(r"\{((?:[^{}]|\{[\d,]+\})+)\}")


@dataclass(frozen=True)
class Pattern:
    """Matches squeezed text. Every match contains `literal`, which is quick to search for."""

    literal: bytes
    whole: re.Pattern[bytes]
    # Must also be found in the text as written, around the match.
    near: re.Pattern[str] | None
    times: int
    last: bool

    @cached_property
    def reach(self) -> int:
        """How far from its literal part a match may start or end."""
        return len(self.whole.pattern) + (400 if b".{" in self.whole.pattern else 80)


# A clue is found when any one of its patterns matches.
Clue = tuple[Pattern, ...]


@dataclass(frozen=True)
class Signature:
    id: str
    # It fits when all clues of any one of these are found, and none of `unless`.
    when: list[list[Clue]]
    unless: list[Clue]
    says: str
    fix: str
    even_if_finished: bool


@dataclass(frozen=True)
class Signatures:
    named: dict[str, Clue]
    causes: list[Signature]
    harmless: list[Signature]

    @property
    def patterns(self) -> set[Pattern]:
        signatures = [*self.causes, *self.harmless]
        groups = [group for it in signatures for group in [*it.when, it.unless]]
        return {it for group in [*groups, self.named.values()] for clue in group for it in clue}


@cache
def load_signatures() -> Signatures:
    named = {name: tuple(map(_pattern, it)) for name, it in _read(_FOLDER / "clues.yaml").items()}

    def clue(entry: Any) -> Clue:
        return named[entry] if isinstance(entry, str) and entry in named else (_pattern(entry),)

    def signature(entry: dict[str, Any]) -> Signature:
        return Signature(
            id=entry.get("id", ""),
            when=[list(map(clue, it if isinstance(it, list) else [it])) for it in entry["when"]],
            unless=[named[name] for name in entry.get("unless", [])],
            says=entry["says"],
            fix=entry.get("fix", ""),
            even_if_finished=entry.get("even_if_finished", False),
        )

    causes = [entry for path in sorted(_FOLDER.glob("[0-9]*.yaml")) for entry in _read(path)]
    harmless = _read(_FOLDER / "harmless.yaml")
    return Signatures(named, list(map(signature, causes)), list(map(signature, harmless)))


def _read(path: Path) -> Any:
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _pattern(entry: str | dict[str, Any]) -> Pattern:
    options: dict[str, Any] = {"text": entry} if isinstance(entry, str) else entry
    parts = _EXPRESSION.split(options["text"])
    literals = [squeeze(part.encode()) for part in parts[::2]]
    expressions = [b"(?:%s)" % part.encode() for part in parts[1::2]]
    pairs = zip(map(re.escape, literals), [*expressions, b""], strict=True)
    return Pattern(
        literal=max(literals, key=len),
        whole=re.compile(b"".join(part for pair in pairs for part in pair), re.DOTALL),
        near=re.compile(options["near"]) if "near" in options else None,
        times=options.get("times", 1),
        last=options.get("last", False),
    )
