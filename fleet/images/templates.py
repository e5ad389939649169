"""Fills in the shipped Jinja2 templates."""

from functools import cache

import jinja2

from fleet.locations import shipped


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([shipped("images") / "templates", shipped("compose")]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def fill(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.j2").render(**values)
