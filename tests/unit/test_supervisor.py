from types import SimpleNamespace

import pytest

from fleet.agent.supervisor import evidence
from fleet.agent.supervisor.evidence import Evidence
from fleet.agent.supervisor.restarts import Restarts


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "name",
    [
        "../x",
        "/x",
        "files/../../x",
        "files/../exit.json",
        "files//x",
        "files",
        "exit.json",
        "files/a\0",
        7,
    ],
)
def test_warden_cannot_choose_where_evidence_goes(tmp_path, name):
    Evidence(tmp_path / "0", 100, None).append(name, b"x")
    assert files_in(tmp_path) == {"0/Player.log", "0/output.log"}


def test_game_files_past_the_cap_are_dropped_whole_and_counted(tmp_path):
    kept = Evidence(tmp_path / "0", 10, None)
    for name, size in [("files/a", 4), ("files/b", 5), ("files/b", 5), ("files/b", 1)]:
        kept.append(name, bytes(size))
    assert kept.close({"reason": "closed", "files_left_out": 2})["files_left_out"] == 3
    assert files_in(tmp_path / "0/files") == {"a"}


def test_filling_disk_costs_the_core_but_not_the_log(tmp_path, monkeypatch):
    kept = Evidence(tmp_path / "0", 10, None)
    kept.append("core.zst", b"start")
    monkeypatch.setattr(evidence, "RESERVED_DISK", 1 << 60)
    kept.append("core.zst", b"rest")
    kept.append("Player.log", b"last words")
    status = kept.close({"reason": "crashed", "signal": ["not", "text"]})
    assert (status["core"], status["signal"]) == (False, None) and "disk" in status["core_note"]
    assert files_in(tmp_path / "0") == {"Player.log", "output.log", "exit.json"}
    assert (tmp_path / "0/Player.log").read_text() == "last words"


def restarts(lifetime=-1, n=-1, period=60):
    return Restarts(
        SimpleNamespace(
            max_lifetime_restarts=lifetime,
            restarts_rate_limit_n=n,
            restarts_rate_limit_period_s=period,
        )
    )


def test_rate_limit_counts_only_its_period():
    limit = restarts(n=1)
    assert [limit.refusal(time, started_up=True) is None for time in (0, 61, 100)] == [
        True,
        True,
        False,
    ]


def test_lifetime_limit():
    limit = restarts(lifetime=2)
    assert [limit.refusal(time, started_up=True) is None for time in (0, 100, 200)] == [
        True,
        True,
        False,
    ]


def test_only_failed_starts_in_a_row_end_the_run():
    limit = restarts()
    assert not limit.refusal(0, started_up=False) and not limit.refusal(1, started_up=False)
    limit.note_running()
    assert not limit.refusal(2, started_up=False) and not limit.refusal(3, started_up=False)
    assert "3 times in a row" in limit.refusal(4, started_up=False)


def test_delay_doubles_and_is_forgotten():
    limit, delays = restarts(), []
    for time in (0, 1, 2, 3, 4, 5, 500):
        limit.refusal(time, started_up=True)
        delays.append(limit.delay)
    assert delays == [0, 0.5, 1, 2, 4, 4, 0]
