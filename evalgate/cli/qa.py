"""`evalgate qa`: reviewers, judges and datasets."""

import click

from evalgate.cli.common import Call, command, progress

_FORMATS = ("text", "json", "jsonl", "markdown", "html")
_STRATEGIES = (
    "random",
    "stratified",
    "diversity",
    "failure-heavy",
    "judge-disagreement-heavy",
    "uncertainty",
    "regression",
)


@command("agreement", example="evalgate qa agreement labels.csv --level ordinal", formats=_FORMATS)
@click.argument("labels")
@click.option(
    "--level",
    type=click.Choice(("nominal", "ordinal", "interval", "ratio")),
    help="How distances between labels count.  [default: nominal for text and 0/1, else interval]",
)
@click.option("--reviewers", metavar="A,B,...", help="The reviewers' columns in a wide sheet.  [default: recognised]")
def _agreement(call: Call, labels: str, level: str | None, reviewers: str | None) -> None:
    """Measure how far reviewers agree.

    LABELS has a row for each label (item_id, reviewer_id, value, and optionally criterion_id), or is a sheet with a
    column for each reviewer.
    """
    from evalgate.files.values import to_texts
    from evalgate.qa.agreement import agreement
    from evalgate.report.qa_reviewers import agreement_document

    result = agreement(call.source(labels), level=level, reviewers=to_texts(reviewers or ""))
    call.emit(result, lambda: agreement_document(result))


@command("judge-calibrate", example="evalgate qa judge-calibrate verdicts.jsonl", formats=_FORMATS)
@click.argument("outputs")
@click.option("--pass-threshold", type=float, help="Compare as pass or fail, where a score of at least this passes.")
@click.option(
    "--gold-sample",
    type=click.Choice(("random", "by-class")),
    help="How the items with gold labels were chosen.  [default: random, unless the data says otherwise]",
)
def _judge_calibrate(call: Call, outputs: str, pass_threshold: float | None, gold_sample: str | None) -> None:
    """Compare judges with human gold and with each other.

    OUTPUTS has a row for each verdict: item_id, score, and optionally gold_score, judge_id, criterion_id,
    prompt_version and order.
    """
    from evalgate.qa.judges import judge_calibrate
    from evalgate.report.qa_judges import judge_document

    result = judge_calibrate(call.source(outputs), pass_threshold=pass_threshold, gold_sample=gold_sample)
    call.emit(result, lambda: judge_document(result))


@command("drift", example="evalgate qa drift weekly_labels.csv", formats=_FORMATS)
@click.argument("batches")
@click.option(
    "--reviewer-threshold",
    type=click.FloatRange(0),
    default=0.35,
    show_default=True,
    help="The smallest change in a reviewer worth a warning, in typical errors.",
)
@click.option(
    "--criterion-threshold", type=click.FloatRange(0), default=0.4, show_default=True, help="The same for a criterion."
)
def _drift(call: Call, batches: str, reviewer_threshold: float, criterion_threshold: float) -> None:
    """Find reviewers whose labels changed over time.

    BATCHES has a row for each label: item_id, reviewer_id, score, batch_id or timestamp, and optionally gold_score
    and criterion_id.
    """
    from evalgate.qa.drift import drift
    from evalgate.report.qa_reviewers import drift_document

    result = drift(call.source(batches), reviewer_threshold=reviewer_threshold, criterion_threshold=criterion_threshold)
    call.emit(result, lambda: drift_document(result))


@command("leakage-check", example="evalgate qa leakage-check test.jsonl --reference train/*.jsonl.gz", formats=_FORMATS)
@click.argument("items")
@click.argument("more", nargs=-1, metavar="")
@click.option("--reference", metavar="FILE...", multiple=True, help="Corpus files or folders to look for the items in.")
@click.option("--reference-only", is_flag=True, help="Do not compare the items with each other.")
@click.option(
    "--near-duplicate-threshold",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.72,
    show_default=True,
    help="The Jaccard similarity from which two texts are near duplicates.",
)
def _leakage_check(
    call: Call,
    items: str,
    more: tuple[str, ...],
    reference: tuple[str, ...],
    reference_only: bool,
    near_duplicate_threshold: float,
) -> None:
    """Find duplicate items, and items that occur in a corpus.

    ITEMS and the reference files have a row for each text: item_id, and prompt or text.
    """
    from evalgate.qa.leakage import leakage_check
    from evalgate.report.qa_datasets import leakage_document

    if (more or reference_only) and not reference:
        raise click.UsageError("Name the files to compare ITEMS with after --reference.")
    with progress("Reference texts") as advance:
        result = leakage_check(
            call.source(items),
            call.sources(reference + more),
            near_duplicate_threshold=near_duplicate_threshold,
            reference_only=reference_only,
            advance=advance,
        )
    call.emit(result, lambda: leakage_document(result))


@command(
    "sample",
    example="evalgate qa sample outputs.jsonl --strategy diversity -n 20\n"
    "evalgate qa sample run.jsonl --strategy regression --baseline baseline.jsonl",
    formats=_FORMATS,
)
@click.argument("outputs")
@click.option("--strategy", type=click.Choice(_STRATEGIES), default="random", show_default=True, help="What to favour.")
@click.option("-n", "-k", "--n", "n", type=click.IntRange(1), default=5, show_default=True, help="How many items.")
@click.option("--seed", type=int, default=13, show_default=True, help="Another seed gives another sample.")
@click.option("--strata-field", default="criterion_id", show_default=True, help="What `stratified` balances.")
@click.option("--baseline", metavar="FILE", multiple=True, help="What `regression` compares the run with. Repeatable.")
def _sample(
    call: Call, outputs: str, strategy: str, n: int, seed: int, strata_field: str, baseline: tuple[str, ...]
) -> None:
    """Choose outputs for people to review."""
    from evalgate.files.write import to_jsonl
    from evalgate.qa.sample import sample, sample_regressions
    from evalgate.report.qa_datasets import sample_document

    if not baseline:
        result = sample(call.source(outputs), strategy=strategy, n=n, seed=seed, strata_field=strata_field)
    elif strategy == "regression":
        from evalgate.gate.load import load_results

        before, after = (load_results(call.sources(paths)).results.means() for paths in (baseline, [outputs]))
        result = sample_regressions(before, after, n=n, seed=seed)
    else:
        raise click.UsageError("--baseline is for --strategy regression.")
    call.emit(result, lambda: sample_document(result), jsonl=lambda: to_jsonl(result.rows()))


@command(
    "card", example="evalgate qa card --metadata card.yaml --data test.jsonl -o README.md", formats=("markdown", "json")
)
@click.argument("verb", type=click.Choice(("init",)), required=False, metavar="[init]")
@click.option("--metadata", metavar="FILE", help="What the card says, as YAML or JSON.")
@click.option("--data", metavar="FILE", multiple=True, help="A data file to count. Repeatable.")
@click.option(
    "--type", "kind", type=click.Choice(("eval", "robotics")), default="eval", show_default=True, help="Which sections."
)
@click.option("--dataset-name", help="The title, in place of the metadata's.")
@click.option("--license", help="The licence, in place of the metadata's.")
@click.option("--force", is_flag=True, help="Replace the --out file if it exists.")
def _card(
    call: Call,
    verb: str | None,
    metadata: str | None,
    data: tuple[str, ...],
    kind: str,
    dataset_name: str | None,
    license: str | None,
    force: bool,
) -> None:
    """Write a dataset card from metadata and the data."""
    import os

    from evalgate.errors import EvalgateError
    from evalgate.files.write import to_json
    from evalgate.qa.card import dataset_card
    from evalgate.report.qa_datasets import render_card

    if call.out and os.path.isfile(call.out) and not force:
        raise EvalgateError("exists already", "Pass --force to replace it, or choose another --out", call.out)
    given = call.source(metadata) if metadata else None
    card = dataset_card(given, call.sources(data), kind=kind, title=dataset_name, license=license)
    call.write(to_json(card) if call.format == "json" else render_card(card, call.redactor).encode())


COMMANDS = [_agreement, _judge_calibrate, _drift, _leakage_check, _sample, _card]
