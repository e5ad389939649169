import pytest

pytest.register_assert_rewrite(*(f"{__name__}.{it}" for it in ("expected", "operations", "user")))
