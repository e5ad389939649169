from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from fleet.common.errors import InputError
from fleet.common.yaml_files import read_mapping
from fleet.settings.file import read_settings, starter_text
from fleet.settings.table import ABOUT

YAML_LIKE = st.text("ab1 :-\n\t&*![]{},#'\"<?|>%.\\", max_size=40) | st.text(max_size=20)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("yaml") / "fleet.yaml"


def settings(path, text):
    path.write_text(text, encoding="utf-8")
    return read_settings(path)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_and_line_ends_read_alike(path, encoding, newline):
    path.write_bytes(
        "behaviors:\n  Vélo:\n    max_steps: 5\n".replace("\n", newline).encode(encoding)
    )
    assert read_mapping(path, "config") == {"behaviors": {"Vélo": {"max_steps": 5}}}


def test_no_break_spaces_indent(path):
    path.write_text("a:\n\u00a0\u00a0b:\u00a01\n", encoding="utf-8")
    assert read_mapping(path, "config") == {"a": {"b": 1}}


def test_anchors_and_merges_work(path):
    path.write_text("a: &common {x: 1}\nb: {<<: *common, y: 2}")
    assert read_mapping(path, "config")["b"] == {"x": 1, "y": 2}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a:\n\tb: 1", "line 2.*\n.*spaces in place of the tab"),
        ('a: "C:\\Users"', "forward slashes"),
        ("- 1", "no `name: value` lines"),
        ("a: !!python/object:os.system x", "not valid YAML"),
        ("a: 2026-13-45", "not valid YAML"),
        pytest.param("a: " + "[" * 100_000, "32 levels", id="deep"),
        pytest.param("#" * 300_000, "256 KiB", id="long"),
        ("a: &a [*a]", "100,000 values"),
        pytest.param(
            "k0: &a0 [1]\n" + "".join(f"k{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25)),
            "100,000 values",
            id="doubling",
        ),
        pytest.param(
            "k0: &a0 [1]\n" + "".join(f"k{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(40)),
            "32 levels",
            id="deep through aliases",
        ),
    ],
)
def test_bad_yaml_is_refused(path, text, said):
    path.write_text(text)
    with pytest.raises(InputError, match=said):
        read_mapping(path, "config")


@given(st.binary(max_size=40) | YAML_LIKE.map(str.encode))
def test_any_file_gives_a_mapping_or_a_refusal(path, content):
    path.write_bytes(content)
    with suppress(InputError):
        assert isinstance(read_mapping(path, "config"), dict)
    with suppress(InputError):
        assert set(read_settings(path)) <= {*ABOUT, "hosts"}


@given(
    st.dictionaries(
        st.text(max_size=8),
        st.recursive(st.integers() | st.text(max_size=8) | st.none(), st.lists, max_leaves=8),
        max_size=4,
    )
)
def test_values_are_those_that_mlagents_learn_would_read(path, content):
    path.write_text(yaml.safe_dump(content))
    assert read_mapping(path, "config") == content


def test_settings_keep_their_spelling_and_paths_count_from_the_file(path):
    text = "release: 0.30\nenv: Builds\\Linux\nEnv-Memory: 2 GB\nenv_network: Yes\nconfig:\n"
    assert settings(path, text) == {
        "release": "0.30",
        "env": str(path.parent / "Builds/Linux"),
        "env_memory": 2 << 30,
        "env_network": True,
    }


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("format: 1\nnum_env: 2", "line 2: num_env .*\nDid you mean num_envs"),
        ("env: a\nenv: b", "line 2: env is given twice"),
        ("env: [a, b]", "takes one value"),
        ("num_envs: 1,5", "cannot be '1,5'"),
        ("later: 1\nformat: 2", "newer Fleet"),
        ("behaviors: {}", "belongs in the trainer config"),
    ],
)
def test_bad_settings_name_the_line(path, text, said):
    with pytest.raises(InputError, match=said):
        settings(path, text)


def test_every_example_of_the_starter_file_is_valid(path):
    text = starter_text({})
    assert settings(path, text) == {}
    for name in ABOUT:
        text = text.replace(f"# {name}:", f"{name}:")
    assert set(settings(path, text)) == set(ABOUT)
