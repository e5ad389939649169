"""The flags for Fleet's settings."""

import argparse
from collections.abc import Iterable, Sequence

from fleet.cli.parser import Parser
from fleet.settings.merging import merged_settings
from fleet.settings.table import ABOUT, Settings, flag


def add_settings(parser: Parser, names: Iterable[str]) -> None:
    parser.add_argument("--settings", metavar="FILE", help="in place of ./fleet.yaml")
    for name in names:
        about = ABOUT[name]
        if isinstance(getattr(Settings, name), bool):
            parser.add_argument(flag(name), action=argparse.BooleanOptionalAction, help=about.help)
        elif not about.file_only:
            flags = filter(None, [about.other_flag, flag(name)])
            action = "append" if about.many else "store"
            parser.add_argument(*flags, dest=name, action=action, metavar="VALUE", help=about.help)


def read_settings(given: argparse.Namespace, host_names: Sequence[str]) -> Settings:
    return merged_settings(vars(given), host_names, given.settings)
