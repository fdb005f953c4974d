"""`evalgate qa sample`."""

import click

from evalgate.cli.common import Call, command
from evalgate.cli.options import REPORT_FORMATS, scale_option
from evalgate.importers.results.read import load_run
from evalgate.qa.sample import STRATEGIES, Strategy, sample, sample_regressions


@command(
    "sample",
    example="evalgate qa sample outputs.jsonl --strategy diversity -n 20\n"
    "evalgate qa sample run.jsonl --strategy regression --baseline baseline.jsonl",
    formats=REPORT_FORMATS,
)
@click.argument("outputs")
@click.option("--strategy", type=click.Choice(STRATEGIES), default="random", show_default=True, help="What to favour.")
@click.option("-n", "-k", "--n", "n", type=click.IntRange(1), default=5, show_default=True, help="How many items.")
@click.option("--seed", type=int, default=13, show_default=True, help="Another seed gives another sample.")
@click.option("--strata-field", default="criterion_id", show_default=True, help="What `stratified` balances.")
@click.option("--baseline", metavar="FILE", multiple=True, help="What `regression` compares the run with. Repeatable.")
@scale_option
def run(
    call: Call, outputs: str, strategy: Strategy, n: int, seed: int, strata_field: str, baseline: tuple[str, ...]
) -> None:
    """Choose outputs for people to review."""
    if not baseline:
        result = sample(call.source(outputs), strategy=strategy, n=n, seed=seed, strata_field=strata_field)
    elif strategy == "regression":
        before = load_run(call.sources(baseline)).means()
        after = load_run([call.source(outputs)]).means()
        result = sample_regressions(before, after, n=n, seed=seed)
    else:
        raise click.UsageError("--baseline is for --strategy regression.")
    call.emit(result)
