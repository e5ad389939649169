import json
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.agent.run_folder import RunFolder, append_json, write_json
from fleet.common.errors import InputError
from fleet.report import plots
from fleet.report.page import write_report
from fleet.report.story import Story
from fleet.runs.status import Status

HOSTILE = """</pre></title><script>alert(1)</script><img src=x onerror='y'>" {{ 7*7 }} &amp;"""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def at(seconds):
    return f"2026-01-01T00:00:{seconds:02}.000+00:00"


@pytest.fixture
def folder(tmp_path):
    """A run in which every text that a user or a game can choose is hostile."""
    folder = RunFolder(tmp_path)
    folder.attempt(0, 0).mkdir(parents=True)
    plan = dict.fromkeys(
        ["release", "python_package", "variant", "fleet", "runtime", "graphics"], "x"
    )
    record = {
        "run_id": HOSTILE,
        "launch": "1",
        "state": "failed",
        "started": at(0),
        "ended": at(30),
    }
    record |= {"cause": HOSTILE, "fix": HOSTILE, "excerpt": [HOSTILE], "earlier": [], "images": {}}
    record |= {"plan": plan | {"num_envs": 2, "arguments": [HOSTILE]}}
    record |= {"host": {"system": HOSTILE, "cpus": 2, "cards": [], "engine": None}}
    write_json(folder.record, record)
    loss = {"text": HOSTILE, "reason": "crashed", "signal": "SIGABRT", "exit_code": None}
    found = {"signature": "s", "fault": "SIGSEGV", "top_frame": HOSTILE, "method": None}
    for second, (kind, facts) in enumerate(
        [
            ("player_starting", {}),
            ("player_running", {}),
            ("player_lost", loss),
            ("evidence_kept", loss | found | {"core": False, "core_note": HOSTILE}),
            ("trainer_lost", {"text": HOSTILE}),
        ]
    ):
        append_json(
            folder.events, {"time": at(second), "kind": kind, "env": 0, "attempt": 0} | facts
        )
    for second, step in enumerate([100, 200, 300, 200, 400], 1):
        line = {"time": at(second), "name": HOSTILE, "step": step, "reward": second, "elo": 1200}
        append_json(folder.history, line)
    for path in (folder.attempt(0, 0) / "Player.log", folder.trainer_log):
        path.write_bytes(HOSTILE.encode() + b"\n\x1b[31mred\0\xff\n")
    return folder


def test_page_needs_nothing_else_and_its_text_stays_text(folder):
    page = Page(write_report(Status.read(folder.path)))
    assert not page.tags & {"script", "img", "link", "a", "iframe"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert page.text.count(HOSTILE) >= 10 and "red\N{REPLACEMENT CHARACTER}" in page.text
    order = [
        ": failed",
        "Mean reward",
        "ELO",
        "Steps a second",
        "Timeline",
        "Lost players",
        "Versions",
    ]
    places = [page.text.index(heading) for heading in order]
    assert places == sorted(places)


def test_steps_that_were_lost_give_way_to_their_second_take(folder):
    curve = Story(Status.read(folder.path)).by_step("reward")[HOSTILE]
    assert curve == [(100, 1), (200, 4), (400, 5)]


def test_cut_line_is_passed_over_and_a_damaged_record_is_refused(folder):
    with folder.events.open("a") as events:
        events.write('{"time": "2026')
    assert "Timeline" in Page(write_report(Status.read(folder.path))).text
    folder.record.write_text(json.dumps({"run_id": "a"}))
    with pytest.raises(InputError, match="damaged"):
        write_report(Status.read(folder.path))


@given(
    st.lists(st.tuples(st.integers(0, 10**10), st.floats(-1e30, 1e30)), min_size=1, max_size=9),
)
def test_every_point_lies_inside_its_plot(points):
    plot = plots.plot("a", {"b": points})
    assert 2 <= len(plot.y_ticks) <= 9
    for x, y in (map(float, point.split(",")) for point in plot.curves["b"].split()):
        assert plots.LEFT <= x <= plots.RIGHT and plots.TOP <= y <= plots.BOTTOM


def test_timeline_of_ten_thousand_attempts_is_capped(folder):
    loss = {"text": "crashed", "reason": "crashed"}
    events = [
        {"time": at(9), "kind": kind, "env": 0, "attempt": attempt} | loss
        for attempt in range(1, 10_000)
        for kind in ("player_starting", "player_running", "player_lost")
    ]
    events.append({"time": at(1), "kind": "player_starting", "env": 1, "attempt": 0})
    with folder.events.open("a") as file:
        file.writelines(json.dumps(event) + "\n" for event in events)
    path = write_report(Status.read(folder.path))
    text = Page(path).text
    assert path.stat().st_size < 500_000 and "latest 1,000 of 10,001 attempts" in text
    assert "Attempt 9999:" in text and "Attempt 0: still running" in text
