"""`evalgate qa weight-calibrate`."""

import click

from evalgate.cli.common import Call, command
from evalgate.qa.weights import calibrate_weights


@command(
    "weight-calibrate",
    example="evalgate qa weight-calibrate scenarios.json",
    formats=("text", "json", "jsonl", "markdown"),
)
@click.argument("scenarios")
def run(call: Call, scenarios: str) -> None:
    """Show how a ranking of models depends on the weights.

    SCENARIOS is JSON or YAML with `criteria`, `models` and their scores, and `scenarios` and their weights.
    """
    call.emit(calibrate_weights(call.source(scenarios)))
