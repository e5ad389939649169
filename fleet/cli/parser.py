"""The argument parser that every verb starts from."""

import argparse
from typing import NoReturn

from fleet.common.errors import InputError


class Parser(argparse.ArgumentParser):
    def __init__(self, verb: str, summary: str) -> None:
        # Abbreviated flags would capture arguments that are meant for mlagents-learn.
        super().__init__(prog=f"fleet {verb}", description=f"{summary}.", allow_abbrev=False)
        self.add_argument("--json", action="store_true", help="print one JSON document")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{self.prog}: {message}.", f"See `{self.prog} --help`.")
