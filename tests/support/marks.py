import sys

import pytest

# For a test that needs what Wine lacks: links, fork, shell scripts, git or Linux's own programs.
not_on_windows = pytest.mark.skipif(sys.platform == "win32", reason="does not apply to Windows")
