"""Each lever runs only where it is known to be exact."""

from pathlib import Path

import pytest

from fleet.agent.trainer import speedups
from fleet.agent.trainer.speedups.choosing import GRAPHS, Setup, reasons_against

KNOWN = Setup(None, "1.1.0", "2.8.0")


def unused(setup):
    return {name for name, reason in reasons_against(setup).items() if reason}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, set()),
        ({"mlagents": "1.0.0"}, set()),
        ({"mlagents": "0.30.0"}, {*GRAPHS}),
        ({"torch": "2.9.1"}, {*GRAPHS, "compiler import"}),
        ({"device": "cuda"}, {*GRAPHS}),
        ({"is_threaded": True}, {*GRAPHS}),
        ({"device": "cuda", "is_threaded": True}, {*GRAPHS, "gpu batches"}),
    ],
)
def test_some_stand_aside(change, expected):
    assert unused(KNOWN._replace(**change)) == expected


@pytest.mark.parametrize(
    "change",
    [{"off": "why"}, {"mlagents": "0.27.0"}, {"mlagents": "1.2.0.dev0"}, {"has_plugin": True}],
)
def test_all_stand_aside(change):
    assert all(reasons_against(KNOWN._replace(device="cuda", **change)).values())


def test_each_lever_has_its_file_and_its_row_in_the_manual():
    folder = Path(speedups.__file__).parent
    manual = (folder.parents[3] / "docs/speedups.md").read_text()
    files = {it.stem for it in folder.glob("*.py") if it.read_text().startswith('"""Lever: ')}
    names = list(reasons_against(KNOWN._replace(device="cuda")))
    assert {name.replace(" ", "_") for name in names} == files
    assert [name for name in names if f"| {name} |" not in manual] == []
