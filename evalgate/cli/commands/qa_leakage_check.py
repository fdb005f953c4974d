"""`evalgate qa leakage-check`."""

import click

from evalgate.cli.common import Call, command
from evalgate.cli.console import progress
from evalgate.cli.options import REPORT_FORMATS
from evalgate.qa.leakage import NEAR_DUPLICATE_THRESHOLD, leakage_check


@command(
    "leakage-check", example="evalgate qa leakage-check test.jsonl --reference train/*.jsonl.gz", formats=REPORT_FORMATS
)
@click.argument("items")
@click.argument("more", nargs=-1, metavar="")
@click.option("--reference", metavar="FILE...", multiple=True, help="Corpus files or folders to look for the items in.")
@click.option("--reference-only", is_flag=True, help="Do not compare the items with each other.")
@click.option(
    "--near-duplicate-threshold",
    type=click.FloatRange(0, 1, min_open=True),
    default=NEAR_DUPLICATE_THRESHOLD,
    show_default=True,
    help="The Jaccard similarity from which two texts are near duplicates.",
)
def run(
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
    if (more or reference_only) and not reference:
        raise click.UsageError("Name the files to compare ITEMS with after --reference.")
    with progress("Reference texts") as advance:
        result = leakage_check(
            call.source(items),
            call.sources(reference + more),
            near_duplicate_threshold=near_duplicate_threshold,
            reference_only=reference_only,
            advance=advance,
            redactor=call.redactor,
        )
    call.emit(result)
