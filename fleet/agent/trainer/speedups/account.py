"""Tells the log and the run's events which levers run, and why the others do not."""

from __future__ import annotations

from typing import Callable

# Takes an event's name, and its facts as keywords.
Report = Callable[..., None]


class Lever:
    """A lever that runs recorded graphs, and is dropped if one of them fails its check."""

    def __init__(self, name: str, report: Report) -> None:
        self.is_on = True
        self._name, self._report = name, report
        self._is_confirmed = False

    def confirm(self) -> None:
        if not self._is_confirmed:
            self._is_confirmed = True
            print(f"[Fleet] The {self._name} gives what ML-Agents' own code gives, and runs.")
            self._report("speedup_checked", lever=self._name)

    def drop(self, problem: Exception) -> None:
        self.is_on = False
        reason = str(problem).strip().partition("\n")[0][:300] or type(problem).__name__
        print(f"[Fleet] Warning: the {self._name} is dropped: {reason}")
        self._report("speedup_dropped", lever=self._name, text=reason)


def announce(used: list[str], unused: dict[str, str], report: Report) -> None:
    """`unused` has the reason for each lever that stands aside."""
    print(f"[Fleet] Speed-ups: {', '.join(used) or 'none'}.")
    for reason in dict.fromkeys(unused.values()):
        names = ", ".join(name for name in unused if unused[name] == reason)
        print(f"[Fleet] Not used, since {reason}: {names}.")
    report("speedups", used=used, unused=unused)
