"""evalgate's two ends of a replay: a case as a request, and an answer as a row."""

from evalgate.errors import EvalgateError
from evalgate.files.source import Record, Source
from evalgate.files.values import to_error
from evalgate.files.write import to_jsonl
from evalgate.importers.traces.steps import read_steps
from evalgate.model.row import Row
from evalgate.pack.checker import Checker
from evalgate.pack.judge import Judge
from evalgate.pack.model import Fixture, Pack, PackCase
from evalgate.redact import Redactor

# The answer for a case that has no request.
NOTHING_TO_REPLAY: Record = {
    "error": "the case has no input, expectation or recording; add one to its incident or trace"
}


class ReplayProtocol:
    def __init__(self, pack: Pack, redactor: Redactor, judge: Judge) -> None:
        self._judge = judge
        self._fixtures = {fixture.case_id: fixture for fixture in pack.fixtures}
        self._checker = Checker(pack, redactor)

    def request(self, case: PackCase, trial: int) -> bytes | None:
        """The line to send. None for a case that is only a title, which any code would pass."""
        fixture = self._fixtures.get(case.case_id) or Fixture(case_id=case.case_id)
        is_recorded = case.messages or fixture.steps or fixture.error
        if case.given is None and case.needs_expectation and not is_recorded:
            return None
        request = {
            "id": case.case_id,
            "trial": trial,
            "entrypoint": case.entrypoint,
            "input": case.given,
            "messages": case.conversation,
            "recorded": [step.with_every_key() for step in fixture.steps],
        }
        return to_jsonl([request])

    def row(self, case: PackCase, answer: Record) -> Row:
        try:
            steps = read_steps(Source("the answer"), answer.get("steps") or [])
        except EvalgateError as invalid:
            return self._checker.crashed(case, str(invalid))
        if answer.get("id", case.case_id) != case.case_id:
            return self._checker.crashed(case, f"the answer is for another case, {answer['id']}")
        error = to_error(answer.get("error"))
        if error is None and "output" not in answer:
            # Whatever stands in place of an output is an error, even a word that would mean none beside one.
            error = str(answer.get("error"))
        if error:
            return self._checker.crashed(case, error, steps)
        reported_steps = None if answer.get("steps") is None else steps
        return self._checker.reported(case, answer.get("output"), reported_steps, self._judge)
