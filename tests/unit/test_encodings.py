"""Files, logs and zip names come out as the text that was saved."""

import io
import subprocess
import sys
import zipfile

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fleet.builds.archives import unpack
from fleet.common.errors import InputError
from fleet.common.text_files import read_text
from fleet.diagnosis.text import clean_chunks

seeded = settings(derandomize=True, max_examples=150, deadline=None)
# Less what read_text changes on purpose, and what would be taken for a mark.
SPECIAL = "\0\r\x1a\xa0\ufeff"
ANY_TEXT = st.text(st.characters(codec="utf-8", exclude_characters=SPECIAL), max_size=30)
WESTERN = st.text(st.characters(codec="cp1252", exclude_characters=SPECIAL), max_size=30)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "file"

    def read(content):
        path.write_bytes(content)
        return read_text(path, "config", 1 << 20)

    return read


@seeded
@given(ANY_TEXT)
@example("")
@example("é")
@example("😀")
@example("a: 学习")
@example("# coding: cp1252\né")
@example("a: 1\n" * 5000 + "é")
def test_unicode_is_never_misread(read, text):
    assert read(text.encode()) == text
    for encoding in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        assert read(f"\ufeff{text}".encode(encoding)) == text


@seeded
@given(st.sampled_from("a#\n-{"), ANY_TEXT, st.sampled_from(["utf-16-le", "utf-16-be"]))
def test_utf_16_needs_no_mark_if_it_starts_in_ascii(read, first, rest, encoding):
    assert read((first + rest).encode(encoding)) == first + rest


@seeded
@given(WESTERN, WESTERN)
def test_windows_1252(read, before, after):
    text = f"a{before}é {after}"  # Never also valid UTF-8.
    assert read(text.encode("cp1252")) == text


@pytest.mark.parametrize("content", [b"\x89PNG\x81\x8d", "a: 1".encode("utf-16")[:-1]])
def test_what_no_encoding_fits_is_refused(read, content):
    with pytest.raises(InputError, match="is not text"):
        read(content)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("é 学\n".encode() + b"\xff\n", "é 学\n\ufffd\n"),
        ("é 学\n".encode("utf-16") + b"a", "é 学\n"),
        ("é 学\n".encode("utf-32"), "é 学\n"),
        ("error\n".encode("utf-16-le"), "error\n"),
        (bytes(64) + b"error\n", "error\n"),
    ],
)
def test_logs_survive_stray_bytes_and_cuts(content, text):
    assert b"".join(clean_chunks(io.BytesIO(content))).decode() == text


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("é", "utf-8"), ("😀", "utf-8"), ("学习.x86_64", "utf-8"), ("é", "cp437"), ("Größe", "cp437")],
)
def test_zip_names_with_no_utf_8_flag(tmp_path, name, encoding):
    content, placeholder = io.BytesIO(), "~" * len(name.encode(encoding))
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo(f"dir/{placeholder}"), "")
    named = content.getvalue().replace(f"/{placeholder}".encode(), f"/{name}".encode(encoding))
    (tmp_path / "b.zip").write_bytes(named)
    unpack(tmp_path / "b.zip", tmp_path)
    assert [it.name for it in (tmp_path / "dir").iterdir()] == [name]


def test_lone_carriage_returns_end_lines(read):
    assert read(b"a \\\rb\r\nc") == "a \\\nb\r\nc"


def test_help_does_not_load_the_decoder():
    command = [sys.executable, "-X", "importtime", "-m", "fleet", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "fleet.cli" in imports and "charset_normalizer" not in imports
