"""`evalgate qa drift`."""

import click

from evalgate.cli.common import Call, command
from evalgate.cli.options import REPORT_FORMATS, sheet_options
from evalgate.qa.drift import drift


@command("drift", example="evalgate qa drift weekly_labels.csv", formats=REPORT_FORMATS)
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
@sheet_options
def run(
    call: Call,
    batches: str,
    reviewer_threshold: float,
    criterion_threshold: float,
    reviewers: list[str],
    criteria: list[str],
) -> None:
    """Find reviewers whose labels changed over time.

    BATCHES has a row for each label: item_id, reviewer_id, score, batch_id or timestamp, and optionally gold_score
    and criterion_id.
    """
    result = drift(
        call.source(batches),
        reviewer_threshold=reviewer_threshold,
        criterion_threshold=criterion_threshold,
        reviewers=reviewers,
        criteria=criteria,
    )
    call.emit(result)
