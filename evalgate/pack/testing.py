"""A pack as pytest cases."""

import json
from collections.abc import Callable
from typing import Any

import pytest

from evalgate.files.source import Input
from evalgate.model.row import Row
from evalgate.pack.judge import JUDGED, NO_JUDGE, Judgement, judgement_of
from evalgate.pack.model import PackCase, read_pack
from evalgate.pack.protocol import NOTHING_TO_REPLAY, ReplayProtocol
from evalgate.pack.replay_case import Question, ReplayCase
from evalgate.pack.worker import call, call_judge
from evalgate.redact import Redactor


def pack_test(
    pack: Input,
    function: Callable[[ReplayCase], Any],
    redactor: Redactor | None = None,
    *,
    judge: Callable[[Question], Any] | None = None,
) -> Callable[[PackCase], None]:
    """A test with one run for each case: `test_pack = pack_test("evals/pack.json", replay)`.

    A case with a written criterion fails if there is no `judge`, and is skipped if the judge breaks down.
    """

    def decide(question: Question) -> Judgement:
        return NO_JUDGE if judge is None else judgement_of(call_judge(judge, question._asdict()))

    def test_id(case: PackCase) -> str:
        return case.case_id + JUDGED if judge and case.written_criteria else case.case_id

    loaded = read_pack(pack)
    protocol = ReplayProtocol(loaded, redactor or Redactor(), decide)

    @pytest.mark.parametrize("case", loaded.cases, ids=test_id)
    def test(case: PackCase) -> None:
        request = protocol.request(case, 0)
        answer = NOTHING_TO_REPLAY if request is None else call(function, ReplayCase(json.loads(request)))
        row = protocol.row(case, answer)
        if row.passed is None and judge:
            pytest.skip(row.reason)
        if not row.passed:
            pytest.fail(_failure_message(case, row), pytrace=False)

    return test


def _failure_message(case: PackCase, row: Row) -> str:
    lines = [f"{case.title or case.origin}: {row.error or row.reason}"]
    for name in ("input", "expected", "output", "steps"):
        value = getattr(row, name)
        if value not in (None, []):
            lines.append(f"{name}: {value!r}")
    return "\n".join(lines)
