"""One call of a real harness, with the variables that `evalgate run` gives it."""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from evalgate.harness.wanted import Wanted, command_environment
from evalgate.importers.results.read import read_run


def call(command, wanted=None, tool=None, wrapper=(), **variables):
    """The rows of every file that the command leaves."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as output, tempfile.TemporaryDirectory() as scratch:
        environment = command_environment({**os.environ, "PATH": path, **variables}, output, wanted, tool, scratch)
        done = subprocess.run([*wrapper, "sh", "-c", command], env=environment, capture_output=True, text=True)
        files = sorted(Path(output).iterdir())
        assert files, done.stdout + done.stderr
        return [row for file in files for row in read_run(file)]


def asking(rows, trials=1):
    """What a rerun of these rows' cases wants."""
    return list({row.id: Wanted(id=row.id, trials=trials, name=row.harness_name) for row in rows}.values())


def trial_counts(rows):
    return Counter(row.id for row in rows)
