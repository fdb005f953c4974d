"""A pack's cases against the user's code."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from evalgate.files.source import Input
from evalgate.model.row import Row
from evalgate.pack.model import Pack, PackCase, read_pack
from evalgate.pack.processes import Runner
from evalgate.pack.protocol import NOTHING_TO_REPLAY, ReplayProtocol
from evalgate.redact import Redactor

DEFAULT_TIMEOUT = 60.0


def replay(
    pack: Pack | Input,
    target: str | Sequence[str],
    *,
    trials: int | Mapping[str, int] = 1,
    jobs: int = 1,
    timeout: float = DEFAULT_TIMEOUT,
    redactor: Redactor | None = None,
    on_done: Callable[[int], None] = lambda _: None,
) -> list[Row]:
    """Run each case against the user's code, and give a redacted row for each trial.

    `target` is `MODULE:FUNCTION`, or a command as a list of words. `timeout` is in seconds, for each trial.
    `trials` is one count for all cases, or a count by id for the only ones to run.
    """
    if not isinstance(pack, Pack):
        pack = read_pack(pack)
    protocol = ReplayProtocol(pack, redactor or Redactor())
    runner = Runner(target, timeout)

    def run(case: PackCase, trial: int) -> Row:
        request = protocol.request(case, trial)
        answer, seconds = (NOTHING_TO_REPLAY, None) if request is None else runner.ask(request)
        row = protocol.row(case, answer)
        row.trial, row.latency = trial, seconds
        return row

    with ThreadPoolExecutor(jobs) as pool:
        try:
            futures = [pool.submit(run, case, trial) for case, trial in planned_trials(pack, trials)]
            for future in as_completed(futures):
                # Code that cannot be started raises here, before the other cases try it too.
                future.result()
                on_done(1)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            runner.close()
    return [future.result() for future in futures]


def planned_trials(pack: Pack, trials: int | Mapping[str, int]) -> list[tuple[PackCase, int]]:
    """Each case with the number of each of its trials."""
    if isinstance(trials, int):
        trials = {case.case_id: trials for case in pack.cases}
    return [(case, trial) for case in pack.cases for trial in range(trials.get(case.case_id, 0))]
