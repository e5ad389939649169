"""Lists the files that belong in a copy of a run, while its trainer may be changing them."""

import os
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

from fleet.agent.run_folder import RunFolder

# Ends the name of a file that is still being copied.
PART = ".fleet-part"


def files_of(folder: Path) -> dict[str, os.stat_result]:
    """By relative name, less locks and drafts. A folder that cannot be read is an error."""
    found, is_private = {}, RunFolder(folder).is_private
    for parent, folders, names in os.walk(folder, onerror=_raise_unless_gone):
        folders[:] = [name for name in folders if not is_private(Path(parent, name))]
        for path in (Path(parent, name) for name in names if not name.endswith(PART)):
            with suppress(FileNotFoundError):
                if not is_private(path) and S_ISREG((status := path.stat()).st_mode):
                    found[path.relative_to(folder).as_posix()] = status
    return found


def _raise_unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error
