"""`evalgate ingest`."""

from collections.abc import Sequence
from typing import Any

import click

from evalgate.cli.common import Call, command
from evalgate.cli.console import say
from evalgate.cli.options import marking
from evalgate.errors import EvalgateError
from evalgate.files.write import to_json
from evalgate.importers.traces.read import Marks
from evalgate.pack.ingest import ingest, select_traces
from evalgate.report.views.ingested import summary


@command(
    "ingest",
    rewrites="sources",
    example="evalgate ingest dump.otlp.jsonl --map score=user_rating -o evals/traces.jsonl",
    formats=("jsonl", "json"),
)
@click.argument("dumps", metavar="DUMP...", nargs=-1, required=True)
@marking
def run(call: Call, dumps: Sequence[str], **marking_options: Any) -> None:
    """Keep the failing, marked and golden traces of a dump.

    They are redacted and added to the file that -o names, whose own lines stay as they are. An incident file among
    the inputs also keeps the traces that it names. With --format json and -o, the counts are printed.
    """
    marks = Marks(**marking_options)
    if call.out is None:
        _print_traces(call, dumps, marks)
        return
    if call.out.lower().removesuffix(".gz").endswith((".json", ".csv", ".tsv", ".yaml", ".yml")):
        raise EvalgateError("would hold one trace a line, which its name does not say", "End it in `.jsonl`", call.out)
    result = ingest(call.sources(dumps), call.out, redactor=call.redactor, marks=marks)
    say(summary(result))
    if call.format == "json":
        call.redirected(None, "json").emit(result)


def _print_traces(call: Call, dumps: Sequence[str], marks: Marks) -> None:
    traces_by_line = select_traces(call.sources(dumps), call.redactor, marks).traces
    if call.format == "json":
        call.write(to_json(list(traces_by_line.values()), sort_keys=True))
    else:
        call.write(b"".join(line + b"\n" for line in traces_by_line))
