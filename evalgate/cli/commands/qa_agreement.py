"""`evalgate qa agreement`."""

import click

from evalgate.cli.common import Call, command
from evalgate.cli.options import REPORT_FORMATS
from evalgate.files.values import to_texts
from evalgate.qa.agreement import agreement
from evalgate.qa.agreement_result import MEASUREMENT_LEVELS, MeasurementLevel


@command("agreement", example="evalgate qa agreement labels.csv --level ordinal", formats=REPORT_FORMATS)
@click.argument("labels")
@click.option(
    "--level",
    type=click.Choice(MEASUREMENT_LEVELS),
    help="How distances between labels count.  [default: nominal for text and 0/1, else interval]",
)
@click.option("--reviewers", metavar="A,B,...", help="The reviewers' columns in a wide sheet.  [default: recognised]")
def run(call: Call, labels: str, level: MeasurementLevel | None, reviewers: str | None) -> None:
    """Measure how far reviewers agree.

    LABELS has a row for each label (item_id, reviewer_id, score, and optionally criterion_id), or is a sheet with a
    column for each reviewer.
    """
    result = agreement(call.source(labels), level=level, reviewers=to_texts(reviewers or ""))
    call.emit(result)
