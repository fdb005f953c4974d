"""`evalgate ingest`."""

from collections.abc import Sequence
from typing import Any

import click

from evalgate.cli.common import Call, command
from evalgate.cli.console import say
from evalgate.cli.options import marking
from evalgate.errors import EvalgateError
from evalgate.files.write import to_json, to_jsonl
from evalgate.importers.traces.read import Marks
from evalgate.pack.ingest import ingest, select_traces
from evalgate.report.pack import ingest_summary


def _marks(failed: Sequence[str], golden: Sequence[str], fail_below: float | None) -> Marks:
    return Marks(failed, golden, fail_below)


@command(
    "ingest",
    rewrites=True,
    example="evalgate ingest dump.otlp.jsonl --map score=user_rating -o evals/traces.jsonl",
    formats=("jsonl", "json"),
)
@click.argument("dumps", metavar="DUMP...", nargs=-1, required=True)
@marking
def run(call: Call, dumps: Sequence[str], **marks: Any) -> None:
    """Keep the failing, marked and golden traces of a dump.

    They are redacted and added to the file that -o names, whose own lines stay as they are. An incident file among
    the inputs also keeps the traces that it names. With --format json and -o, the counts are printed.
    """
    if (into := call.out) is None:
        traces = select_traces(call.sources(dumps), redactor=call.redactor, marks=_marks(**marks))
        call.write((to_json if call.format == "json" else to_jsonl)(traces, sort_keys=True))
        return
    if into.lower().removesuffix(".gz").endswith((".json", ".csv", ".tsv", ".yaml", ".yml")):
        raise EvalgateError("would hold one trace a line, which its name does not say", "End it in `.jsonl`", into)
    result = ingest(call.sources(dumps), into, redactor=call.redactor, marks=_marks(**marks))
    say(ingest_summary(result, into))
    if call.format == "json":
        call.out = None
        call.write(to_json(result))
