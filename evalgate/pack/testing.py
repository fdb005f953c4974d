"""A pack as pytest cases."""

import json
from collections.abc import Callable
from typing import Any

import pytest

from evalgate.files.source import Input
from evalgate.model.row import Row
from evalgate.pack.checker import unmet
from evalgate.pack.model import PackCase, read_pack
from evalgate.pack.protocol import NOTHING_TO_REPLAY, ReplayProtocol
from evalgate.pack.worker import ReplayCase, call
from evalgate.redact import Redactor


def pack_test(
    pack: Input, function: Callable[[ReplayCase], Any], redactor: Redactor | None = None
) -> Callable[[PackCase], None]:
    """A test with one run for each case: `test_pack = pack_test("evals/pack.json", replay)`."""
    loaded = read_pack(pack)
    protocol = ReplayProtocol(loaded, redactor or Redactor())

    @pytest.mark.parametrize("case", loaded.cases, ids=lambda case: case.case_id)
    def test(case: PackCase) -> None:
        request = protocol.request(case, 0)
        answer = NOTHING_TO_REPLAY if request is None else call(function, ReplayCase(json.loads(request)))
        row = protocol.row(case, answer)
        if not row.passed:
            pytest.fail(_failure_message(case, row), pytrace=False)

    return test


def _failure_message(case: PackCase, row: Row) -> str:
    lines = [f"{case.title or case.origin}: " + "; ".join(unmet(row))]
    for name in ("input", "expected", "output", "steps"):
        value = getattr(row, name)
        if value is not None:
            lines.append(f"{name}: {value!r}")
    return "\n".join(lines)
