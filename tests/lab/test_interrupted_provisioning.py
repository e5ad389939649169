import json
import os
import signal
import subprocess

import pytest

pytestmark = pytest.mark.long
# In a lab host the setting is a plain file.
SETTING = "/proc/sys/kernel/core_pattern"


def test_ctrl_c_stops_provisioning_before_its_later_tasks(laptop, lab):
    before = lab.shell("lab1", f"mountpoint -q {SETTING} || exit 1; cat {SETTING}")
    lab.shell("lab1", f"echo '|/usr/bin/collector' > {SETTING}")
    try:
        words = ("provision", "lab1", "--yes", "--json", "--core-pattern", "on")
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        cli = laptop.start(*words, text=True, start_new_session=True, **pipes)
        cli.stdin.write("lab\n")
        cli.stdin.flush()
        assert any("Provisioning ..." in line for line in cli.stderr)
        os.killpg(cli.pid, signal.SIGINT)
        out, err = cli.communicate(timeout=300)
        assert cli.returncode == 4, err
        assert "stopped before the task" in json.loads(out)[0]["notes"][-1]
        assert "provision.yaml" not in lab.shell("lab1", "cat /proc/[0-9]*/cmdline || true")
        assert lab.shell("lab1", f"cat {SETTING}") == "|/usr/bin/collector\n"
    finally:
        lab.shell("lab1", f"echo '{before.strip()}' > {SETTING}")
