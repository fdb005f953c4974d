"""`evalgate qa agreement`."""

import click

from evalgate.cli.common import Call, command
from evalgate.cli.options import REPORT_FORMATS, sheet_options
from evalgate.qa.agreement import agreement
from evalgate.qa.agreement_result import MEASUREMENT_LEVELS, MeasurementLevel


@command(
    "agreement",
    example="evalgate qa agreement labels.csv --level ordinal\nevalgate qa agreement labels.csv -o disputes.csv",
    formats=(*REPORT_FORMATS, "csv"),
)
@click.argument("labels")
@click.option(
    "--level",
    type=click.Choice(MEASUREMENT_LEVELS),
    help="How distances between labels count.  [default: nominal for text and 0/1, else interval]",
)
@sheet_options
def run(call: Call, labels: str, level: MeasurementLevel | None, reviewers: list[str], criteria: list[str]) -> None:
    """Measure how far reviewers agree.

    LABELS has a row for each label (item_id, reviewer_id, score, and optionally criterion_id), or is a sheet with a
    column for each reviewer or criterion, or an export of Label Studio or Argilla. The format csv lists every disputed
    item, with its text.
    """
    source = call.source(labels)
    call.emit(agreement(source, level=level, reviewers=reviewers, criteria=criteria, all_disputes=call.format == "csv"))
