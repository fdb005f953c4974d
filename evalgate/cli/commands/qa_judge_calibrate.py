"""`evalgate qa judge-calibrate`."""

import click

from evalgate.cli.common import Call, command
from evalgate.cli.options import REPORT_FORMATS
from evalgate.qa.judge_result import GOLD_SAMPLES, GoldSample
from evalgate.qa.judges import judge_calibrate


@command("judge-calibrate", example="evalgate qa judge-calibrate verdicts.jsonl", formats=REPORT_FORMATS)
@click.argument("outputs")
@click.option("--gold", metavar="FILE", help="The gold labels, if they are not in OUTPUTS.")
@click.option("--pass-threshold", type=float, help="Compare as pass or fail, where a score of at least this passes.")
@click.option(
    "--gold-sample",
    type=click.Choice(GOLD_SAMPLES),
    help="How the items with gold labels were chosen.  [default: random, unless the data says otherwise]",
)
def run(
    call: Call, outputs: str, gold: str | None, pass_threshold: float | None, gold_sample: GoldSample | None
) -> None:
    """Compare judges with human gold and with each other.

    OUTPUTS has a row for each verdict: item_id, score, and optionally gold_score, judge_id, criterion_id,
    prompt_version and order.
    """
    gold_file = call.source(gold) if gold else None
    result = judge_calibrate(
        call.source(outputs), gold=gold_file, pass_threshold=pass_threshold, gold_sample=gold_sample
    )
    call.emit(result)
