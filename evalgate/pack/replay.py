"""A pack's cases against the user's code."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from functools import partial

from evalgate.files.source import Input
from evalgate.files.write import to_jsonl
from evalgate.model.row import Row
from evalgate.pack.judge import Judge, Judgement, judgement_of, no_judge
from evalgate.pack.model import Pack, PackCase, read_pack
from evalgate.pack.processes import Runner, Target
from evalgate.pack.protocol import NOTHING_TO_REPLAY, ReplayProtocol
from evalgate.pack.replay_case import Question
from evalgate.redact import Redactor

DEFAULT_TIMEOUT = 60.0


def replay(
    pack: Pack | Input,
    target: Target,
    *,
    judge: Target | None = None,
    trials: int | Mapping[str, int] = 1,
    jobs: int = 1,
    timeout: float = DEFAULT_TIMEOUT,
    redactor: Redactor | None = None,
    on_done: Callable[[int], None] = lambda _: None,
) -> list[Row]:
    """Run each case against the user's code, and give a redacted row for each trial.

    `target` is `MODULE:FUNCTION`, or a command as a list of words, and so is `judge`, which decides the written
    criteria. `timeout` is in seconds, for each trial and each question to the judge.
    `trials` is one count for all cases, or a count by id for the only ones to run.
    """
    if not isinstance(pack, Pack):
        pack = read_pack(pack)

    def run(case: PackCase, trial: int) -> Row:
        request = protocol.request(case, trial)
        answer, seconds = (NOTHING_TO_REPLAY, None) if request is None else runner.ask(request)
        row = protocol.row(case, answer)
        row.trial, row.latency = trial, seconds
        return row

    redactor = redactor or Redactor()
    # On the way out, waiting trials are cancelled, then the processes end, and only then are the threads awaited.
    with ThreadPoolExecutor(jobs) as pool, ExitStack() as cleanup:
        runner = cleanup.enter_context(closing(Runner(target, timeout, redactor)))
        decide: Judge = no_judge
        if judge is not None:
            judge_runner = cleanup.enter_context(closing(Runner(judge, timeout, redactor, "judge")))
            decide = partial(_ask, judge_runner)
        cleanup.callback(pool.shutdown, wait=False, cancel_futures=True)
        protocol = ReplayProtocol(pack, redactor, decide)
        futures = [pool.submit(run, case, trial) for case, trial in planned_trials(pack, trials)]
        for future in as_completed(futures):
            # Code that cannot be started raises here, before the other cases try it too.
            future.result()
            on_done(1)
    return [future.result() for future in futures]


def _ask(judge: Runner, question: Question) -> Judgement:
    answer, _ = judge.ask(to_jsonl([question._asdict()]))
    return judgement_of(answer)


def planned_trials(pack: Pack, trials: int | Mapping[str, int]) -> list[tuple[PackCase, int]]:
    """Each case with the number of each of its trials."""
    if isinstance(trials, int):
        trials = {case.case_id: trials for case in pack.cases}
    return [(case, trial) for case in pack.cases for trial in range(trials.get(case.case_id, 0))]
