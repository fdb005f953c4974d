"""A pack's cases against the user's code."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

import msgspec

from evalgate.errors import EvalgateError
from evalgate.files.source import Input, Source
from evalgate.files.values import to_error
from evalgate.importers.traces.steps import read_steps
from evalgate.model.row import Row
from evalgate.pack.checks import Checker
from evalgate.pack.model import Case, Fixture, Pack, read_pack
from evalgate.pack.processes import Runner
from evalgate.redact import Redactor

DEFAULT_TIMEOUT = 60.0
NOTHING_TO_REPLAY = "the case has no input, expectation or recording; add one to its incident or trace"


def replay(
    pack: Pack | Input,
    target: str | Sequence[str],
    *,
    trials: int = 1,
    jobs: int = 1,
    timeout: float = DEFAULT_TIMEOUT,
    redactor: Redactor | None = None,
    on_done: Callable[[int], None] = lambda _: None,
) -> list[Row]:
    """`target` is `MODULE:FUNCTION`, or a command as a list of words. `timeout` is in seconds, for each trial."""
    pack = pack if isinstance(pack, Pack) else read_pack(pack)
    session = Session(pack, redactor or Redactor())
    runner = Runner(target, timeout)

    def run(case: Case, trial: int) -> Row:
        request = session.request(case, trial)
        answer, seconds = runner.ask(request) if request else ({"error": NOTHING_TO_REPLAY}, None)
        row = session.row(case, answer)
        row.trial, row.latency = trial, seconds
        return row

    with ThreadPoolExecutor(jobs) as pool:
        try:
            futures = [pool.submit(run, case, trial) for case in pack.cases for trial in range(trials)]
            for future in as_completed(futures):
                future.result()
                on_done(1)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            runner.close()
    return [future.result() for future in futures]


class Session:
    """The two ends of the protocol: a case as a request, and an answer as a row."""

    def __init__(self, pack: Pack, redactor: Redactor) -> None:
        self._fixtures = {fixture.case_id: fixture for fixture in pack.fixtures}
        self._checker = Checker(pack, redactor)

    def request(self, case: Case, trial: int) -> bytes | None:
        """None for a case that is only a title, which any code would pass."""
        fixture = self._fixtures.get(case.case_id, Fixture(case.case_id))
        if case.given is None and case.needs_expectation and not fixture.steps and not fixture.error:
            return None
        keys = ("op", "input", "output", "status", "detail")
        recorded = [{key: getattr(step, key) for key in keys} for step in fixture.steps]
        request = {"id": case.case_id, "trial": trial, "entrypoint": case.entrypoint, "input": case.given}
        return msgspec.json.encode(request | {"recorded": recorded}) + b"\n"

    def row(self, case: Case, answer: dict[str, Any]) -> Row:
        try:
            steps = read_steps(Source("the answer"), answer.get("steps") or [])
        except EvalgateError as invalid:
            return self._checker.crashed(case, str(invalid))
        if answer.get("id", case.case_id) != case.case_id:
            return self._checker.crashed(case, f"the answer is for another case, {answer['id']}")
        # Whatever stands in place of an output is an error, even a word that would mean none beside one.
        if error := to_error(answer.get("error")) or ("output" not in answer and str(answer.get("error"))):
            return self._checker.crashed(case, error, steps)
        return self._checker.reported(case, answer.get("output"), None if answer.get("steps") is None else steps)
