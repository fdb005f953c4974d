import os
import re
import sys

import pytest

from tests.repos import ROOT, shell


def test_the_action_under_act(program, offline, tmp_path):
    for name in ("act", "ip"):
        program(name)
    unshare = [program("unshare"), "-n" if os.geteuid() == 0 else "-rn"]
    if not os.environ.get("EVALGATE_TEST_ALL") and shell(*unshare, "true", check=False).returncode:
        pytest.skip("network namespaces are not allowed here")
    inside = [sys.executable, "-m", "pytest", "tests/github/act_scenarios.py", f"--basetemp={tmp_path}/inside"]
    done = shell(*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *inside, cwd=ROOT)
    assert re.search(r"\b[67] passed in", done.stdout)
