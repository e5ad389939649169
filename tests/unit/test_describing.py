from types import SimpleNamespace

import pytest

from fleet.cli.describing import cause_lines


@pytest.mark.parametrize(
    ("cause", "quoted", "is_shown"),
    [
        ("player-exited", ["fleet/run.json"], True),
        ("player-timeout", ["fleet/run.json"], True),
        ("unknown", ["fleet/trainer.log"], True),
        ("csharp-exception", ["fleet/envs/0/0/Player.log", "fleet/run.json"], False),
    ],
)
def test_last_lines_of_the_log_are_shown_unless_a_known_cause_quotes_one(cause, quoted, is_shown):
    evidence = [{"file": file, "line": 1, "text": "seen"} for file in quoted]
    diagnosis = {"cause": cause, "explanation": "", "fix": "", "evidence": evidence, "harmless": []}
    record = {"cause": "It ended.", "excerpt": ["Player.log: last words"], "diagnosis": diagnosis}
    assert ("  Player.log: last words" in cause_lines(SimpleNamespace(record=record))) == is_shown
