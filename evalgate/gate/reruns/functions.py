"""`evalgate.settle`: the verdict of `evalgate run`, with Python functions in place of commands."""

from collections.abc import Callable, Iterable, Sequence

from evalgate.config.settings import Config
from evalgate.files.source import Input, Source
from evalgate.files.tree import Disk
from evalgate.gate.evidence import Evidence
from evalgate.gate.gather import gather
from evalgate.gate.judge import judge
from evalgate.gate.options import STANDALONE_SUITE, Options
from evalgate.gate.plan import open_plan
from evalgate.gate.reruns.loop import BaseUnfit
from evalgate.gate.reruns.settling import Harnesses, Settler, no_base
from evalgate.gate.reruns.side import Harness
from evalgate.gate.verdict import Verdict
from evalgate.harness.wanted import Wanted
from evalgate.importers.results.read import load_run
from evalgate.model.row import PASS_THRESHOLD, Row
from evalgate.model.run import Run
from evalgate.redact import Redactor
from evalgate.text import quote

# It is given None for every case once, or else the trials that are wanted of each case.
Evaluate = Callable[[dict[str, int] | None], Input | Iterable[Row]]


def settle(
    baseline_rows: Input | None,
    head: Evaluate,
    base: Evaluate | None,
    *,
    max_extra: int | None = None,
    pass_threshold: float | None = None,
    deterministic: bool | None = None,
    allow_missing: bool | None = None,
    false_block_rate: float | None = None,
) -> Verdict:
    """Run `head`, then rerun what is in doubt with both functions. With no baseline, `base` is run in full."""
    baseline = None if baseline_rows is None else Source.of(baseline_rows)
    options = Options(
        runs=[_source(head(None))],
        baselines=[baseline] if baseline and baseline.records != [] else [],
        pass_threshold=pass_threshold,
        deterministic=deterministic,
        allow_missing=allow_missing,
        false_block_rate=false_block_rate,
    )
    threshold = PASS_THRESHOLD if pass_threshold is None else pass_threshold
    harnesses = Harnesses(_harness(head, threshold), _guarded(_harness(base, threshold)) if base else no_base)

    def add_reruns(evidence: Evidence) -> None:
        Settler(max_extra, lambda _: None).settle(evidence, STANDALONE_SUITE, harnesses)

    with open_plan(options, Disk(), Config.model_construct()) as plan:
        return judge(gather(plan, add_reruns))


def _source(rows: Input | Iterable[Row]) -> Source:
    source = Source.of(rows)  # type: ignore[arg-type]
    if source.records:
        source.records = [row.model_dump() if isinstance(row, Row) else row for row in source.records]
    return source


def _harness(evaluate: Evaluate, pass_threshold: float) -> Harness:
    def call(wanted: Sequence[Wanted] | None) -> Run:
        source = _source(evaluate(None if wanted is None else {case.id: case.trials for case in wanted}))
        source.allows_repeats = True
        return load_run([source], pass_threshold, Redactor())

    return call


def _guarded(harness: Harness) -> Harness:
    """A base that raises cannot be run, which leaves the baseline."""

    def call(wanted: Sequence[Wanted] | None) -> Run:
        try:
            return harness(wanted)
        except Exception as error:
            raise BaseUnfit(f"it raised {quote(repr(error))}") from error

    return call
