"""A pack as pytest cases."""

from collections.abc import Callable
from typing import Any

import msgspec
import pytest

from evalgate.files.source import Input
from evalgate.pack.checks import unmet
from evalgate.pack.model import Case, read_pack
from evalgate.pack.replay import NOTHING_TO_REPLAY, Session
from evalgate.pack.worker import ReplayCase, call
from evalgate.redact import Redactor


def pack_test(pack: Input, function: Callable[[ReplayCase], Any], redactor: Redactor | None = None) -> Any:
    """A test with one run for each case: `test_pack = pack_test("evals/pack.json", replay)`."""
    loaded = read_pack(pack)
    session = Session(loaded, redactor or Redactor())

    @pytest.mark.parametrize("case", loaded.cases, ids=lambda case: case.case_id)
    def test(case: Case) -> None:
        request = session.request(case, 0)
        answer = call(function, ReplayCase(msgspec.json.decode(request))) if request else {"error": NOTHING_TO_REPLAY}
        if not (row := session.row(case, answer)).passed:
            facts = {"input": row.input, "expected": row.expected, "output": row.output, "steps": row.steps}
            lines = [f"{name}: {value!r}" for name, value in facts.items() if value is not None]
            pytest.fail("\n".join([f"{case.title or case.origin}: " + "; ".join(unmet(row)), *lines]), pytrace=False)

    return test
