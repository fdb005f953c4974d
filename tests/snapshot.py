"""Expected output, kept in `tests/snapshots/`. `make snapshots` rewrites it, so that a change shows up as a diff."""

import os
import re

from tests.repos import ROOT

FOLDER = ROOT / "tests" / "snapshots"


def assert_snapshot(name, text, base=None):
    """`base` is a commit whose name the text may hold. That and the day change from run to run, so they are masked."""
    if base:
        text = text.replace(base, "<base>").replace(base[:7], "<base>")
    text = re.sub(r'(--until |--as-of |"as_of": "|as of `)\d{4}-\d\d-\d\d', r"\1<day>", text)
    path = FOLDER / name
    if os.environ.get("EVALGATE_WRITE_SNAPSHOTS"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    assert text == path.read_bytes().decode(), "If the change is meant, run `make snapshots`"
