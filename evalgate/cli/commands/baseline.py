"""`evalgate baseline`."""

from collections.abc import Sequence

import click

from evalgate.cli.common import Call, command
from evalgate.cli.console import say
from evalgate.cli.options import scale_option
from evalgate.files.locks import locked
from evalgate.gate.new_baseline import Target, baseline_targets, new_baseline, write_baseline
from evalgate.model.baseline import baseline_bytes
from evalgate.text import count, quote_some


@command(
    "baseline",
    formats=("jsonl",),
    rewrites="baseline",
    example="evalgate baseline --append\nevalgate baseline run1.json run2.json -o evals/baseline.jsonl",
)
@click.argument("runs", nargs=-1, metavar="[RUN...]")
@click.option("--suite", "names", metavar="NAME", multiple=True, help="Only this suite of the config. Repeatable.")
@click.option("--append", is_flag=True, help="Add the runs as further trials.")
@click.option("--update", is_flag=True, help="Record the cases that changed, and keep the trials of the others.")
@click.option("--allow-missing", is_flag=True, help="Drop the cases that the runs no longer have.")
@scale_option
def run(call: Call, runs: Sequence[str], names: Sequence[str], append: bool, update: bool, allow_missing: bool) -> None:
    """Record results for later changes to be compared with.

    With no RUN, records the current results of every suite that has a `baseline`.
    """
    targets = baseline_targets(call.config, names, call.sources(runs), call.out, call.fields)
    if (append or update) and targets[0].path is None:
        raise click.UsageError("--append and --update need the baseline to add to: give -o FILE or --suite NAME.")
    with locked(*(target.path for target in targets)):
        _record(call, targets, append, update, allow_missing)


def _record(call: Call, targets: Sequence[Target], append: bool, update: bool, allow_missing: bool) -> None:
    # All are made before any is written, so that a bad suite leaves every file as it was.
    baselines = [(target.path, new_baseline(target, append, update, allow_missing)) for target in targets]
    call.fields.require_all_found()
    for path, baseline in baselines:
        if baseline.repeats:
            say(f"Counted once, as the same results are there already: {quote_some(baseline.repeats)}")
        if path is None:
            call.write(baseline_bytes(baseline.run))
            continue
        recorded = write_baseline(path, baseline)
        say(f"Wrote {path}: {count(recorded.cases, 'case')}, {count(recorded.trials, 'trial')}")
