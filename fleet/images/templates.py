"""Fills in the shipped Jinja2 templates."""

from functools import cache

import jinja2
import yaml

from fleet.common.locations import shipped


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([shipped("images") / "templates", shipped("compose")]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["compose_text"] = _compose_text
    return environment


def _compose_text(text: str) -> str:
    """Quoted for YAML, with Compose's substitution of variables turned off."""
    return yaml.safe_dump(text.replace("$", "$$"), default_style='"', width=1 << 20).strip()


def fill(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.j2").render(**values)
