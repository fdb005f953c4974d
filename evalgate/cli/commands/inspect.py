"""`evalgate inspect`."""

from collections.abc import Sequence
from typing import Any

import click

from evalgate.cli.common import Call, command
from evalgate.cli.options import marking, scale_option
from evalgate.importers.traces.read import Marks
from evalgate.inspection import inspect


@command(
    "inspect", example="evalgate inspect dump.otlp.jsonl evals/incidents.json", formats=("text", "json", "markdown")
)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@scale_option
@marking
def run(call: Call, inputs: Sequence[str], **marking_options: Any) -> None:
    """Summarise traces, incidents, packs, results, baselines or rubrics."""
    call.emit(inspect(call.sources(inputs), redactor=call.redactor, marks=Marks(**marking_options)))
