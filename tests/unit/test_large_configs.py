"""The slow work on a config does not grow with the number of its mistakes."""

import difflib

import pytest

from fleet.checks.config_file import MOST_FINDINGS, ConfigFile
from fleet.checks.training import check_config

SHAPES = {
    "at the top": ("behaviors: {}\n", "B{0}: {{a: 1}}\n", "1.1.0"),
    "with unknown keys": ("behaviors:\n", " B{0}: {{k{0}: 1}}\n", "1.1.0"),
    "of 0.16": ("default: {trainer: ppo}\n", "B{0}: {{k{0}: 1}}\n", "0.16.1"),
}


class Counted(list):
    passes = 0

    def __iter__(self):
        self.passes += 1
        return super().__iter__()


@pytest.mark.parametrize("shape", SHAPES)
def test_work_on_many_unknown_behaviours_is_bounded(tmp_path, monkeypatch, shape):
    head, line, trainer = SHAPES[shape]
    (tmp_path / "c.yaml").write_text(head + "".join(map(line.format, range(900))))
    config, searches, search = ConfigFile.read(tmp_path / "c.yaml"), [], difflib.get_close_matches
    monkeypatch.setattr(
        difflib, "get_close_matches", lambda *a, **k: searches.append(a) or search(*a, **k)
    )
    config.tree.value = Counted(config.tree.value)
    found = check_config(config, trainer)
    assert len(found) == MOST_FINDINGS + 1 and "findings in" in found[-1].cause
    assert len(searches) <= 2 * MOST_FINDINGS and config.tree.value.passes == 1


def test_error_is_listed_after_any_number_of_warnings(tmp_path):
    lines = [
        f" B{it}: {{trainer_type: ppo, hyperparameters: {{buffer_size: 1}}}}" for it in range(99)
    ]
    last = " Last: {network_settings: {memory: {memory_size: 3}}}"
    (tmp_path / "c.yaml").write_text("\n".join(["behaviors:", *lines, last]))
    assert check_config(ConfigFile.read(tmp_path / "c.yaml"), "1.1.0")[0].id == "lstm-settings"
