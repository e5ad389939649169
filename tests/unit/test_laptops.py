"""What differs with the laptop's shell and its Python."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.common import shell_words
from fleet.diagnosis.literals import finder, one_by_one
from fleet.releases.gpus import Card, is_newer_than_known, objection


@pytest.mark.parametrize(
    ("word", "in_cmd", "in_powershell"),
    [
        (r"C:\Jeux\été", r"C:\Jeux\été", r"C:\Jeux\été"),
        ("my run", '"my run"', '"my run"'),
        ("1,2,3", '"1,2,3"', '"1,2,3"'),
        ("a b\\", '"a b\\\\"', '"a b\\\\"'),
        ("it's $5", '"it\'s $5"', "'it''s $5'"),
        ("%TEMP%", '""^%"TEMP"^%""', "'%TEMP%'"),
    ],
)
def test_word_is_quoted_for_windows_shells(monkeypatch, word, in_cmd, in_powershell):
    for is_powershell, wanted in enumerate([in_cmd, in_powershell]):
        monkeypatch.setattr(shell_words, "_is_in_powershell", lambda it=is_powershell: it)
        assert shell_words.for_windows(word) == wanted


TEXT = st.text("ab", min_size=1, max_size=20).map(str.encode)


@given(st.lists(TEXT, min_size=1, max_size=5, unique=True), TEXT)
def test_logs_are_searched_alike_without_the_native_library(literals, text):
    assert one_by_one(literals, text) == finder(literals)(text)


def test_torch_with_cuda_13_needs_its_driver_and_a_later_one_is_unknown():
    card = Card(0, "A100", "535.54", 8.0)
    assert objection("2.10.0", [card]) is None and "driver 580" in objection("2.11.0", [card])
    assert not is_newer_than_known("2.14.1") and is_newer_than_known("3.0.0")
