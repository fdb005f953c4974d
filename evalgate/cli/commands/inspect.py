"""`evalgate inspect`."""

from collections.abc import Sequence
from typing import Any

import click

from evalgate.cli.common import Call, command
from evalgate.cli.options import marking
from evalgate.importers.traces.read import Marks
from evalgate.pack.inspection import inspect
from evalgate.report.pack import inspection_document


def _marks(failed: Sequence[str], golden: Sequence[str], fail_below: float | None) -> Marks:
    return Marks(failed, golden, fail_below)


@command(
    "inspect", example="evalgate inspect dump.otlp.jsonl evals/incidents.json", formats=("text", "json", "markdown")
)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@marking
def run(call: Call, inputs: Sequence[str], **marks: Any) -> None:
    """Summarise traces, incidents, packs, results, baselines or rubrics."""
    found = inspect(call.sources(inputs), redactor=call.redactor, marks=_marks(**marks))
    call.emit_unported(found, lambda: inspection_document(found))
