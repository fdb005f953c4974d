"""`evalgate replay`."""

from typing import Any

import click

from evalgate.cli.common import Call, command
from evalgate.cli.console import progress, say
from evalgate.files.write import to_json, to_jsonl
from evalgate.pack.model import read_pack
from evalgate.pack.processes import command_words
from evalgate.pack.replay import replay
from evalgate.report.pack import needs_expectation, replay_lines


@command(
    "replay",
    example="evalgate replay evals/pack.json --call agent:replay -o evals/runs/replay.jsonl\n"
    'evalgate replay evals/pack.json --command "node replay.js" --trials 3 --jobs 4 -o run.jsonl',
    formats=("jsonl", "json"),
)
@click.argument("pack")
@click.option("--call", "function", metavar="MODULE:FUNCTION", help="A Python function that takes a case.")
@click.option("--command", "program", metavar="COMMAND", help="A command that reads and writes a line of JSON.")
@click.option("--trials", type=click.IntRange(1), default=1, show_default=True, help="Runs of each case.")
@click.option("--jobs", type=click.IntRange(1, 256), default=1, show_default=True, help="Cases at a time.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=60,
    show_default=True,
    help="Seconds for each trial.",
)
def run(call: Call, pack: str, function: str | None, program: str | None, trials: int, **limits: Any) -> None:
    """Run a pack's cases against your code, and write the run.

    It exits 0 whatever the cases do: the verdict is the job of `evalgate gate`.
    """
    if (function is None) == (program is None):
        raise click.UsageError("give either --call MODULE:FUNCTION or --command COMMAND")
    loaded = read_pack(call.source(pack).unmapped())
    target = command_words(program or "") if function is None else function
    with progress("Replaying", len(loaded.cases) * trials) as advance:
        rows = replay(loaded, target, trials=trials, redactor=call.redactor, on_done=advance, **limits)
    call.write((to_json if call.format == "json" else to_jsonl)(rows))
    for line in replay_lines(rows):
        say(line)
    if needing := needs_expectation(loaded):
        say(needing, "yellow")
