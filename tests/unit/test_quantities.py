import math
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.settings import values as quantities


@pytest.mark.parametrize(
    ("text", "size"),
    [("0", 0), ("10b", 10), ("512m", 512 << 20), ("1.5 GiB", 3 << 29), ("2G", 2 << 30)],
)
def test_sizes(text, size):
    assert quantities.size(text) == size


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("0.5s", 0.5), ("5 min", 300), ("1h", 3600)]
)
def test_times(text, seconds):
    assert quantities.seconds(text) == seconds


@given(st.text("0123456789.,-+ekmgibsnaf ", max_size=8) | st.text(max_size=8))
def test_any_text_gives_a_finite_amount_or_says_what_is_expected(text):
    for convert in (
        quantities.size,
        quantities.seconds,
        quantities.cpus,
        quantities.whole_number(0),
    ):
        with suppress(ValueError):
            assert 0 <= convert(text) < math.inf
