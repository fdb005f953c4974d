"""`evalgate replay`."""

import os
from collections import Counter

import click

from evalgate.cli.common import Call, command
from evalgate.cli.console import progress, say
from evalgate.files.write import to_json, to_jsonl
from evalgate.harness.wanted import CASES_VARIABLE, read_wanted
from evalgate.model.row import Row
from evalgate.pack.checker import unmet
from evalgate.pack.model import read_pack
from evalgate.pack.processes import command_words
from evalgate.pack.replay import planned_trials, replay
from evalgate.report.views.pack_report import expectation_warning
from evalgate.text import count, quote

_MOST_FAILURES = 20


@command(
    "replay",
    example="evalgate replay evals/pack.json --call agent:replay -o evals/runs/replay.jsonl\n"
    'evalgate replay evals/pack.json --command "node replay.js" --trials 3 --jobs 4 -o run.jsonl',
    formats=("jsonl", "json"),
)
@click.argument("pack_path", metavar="PACK")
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
def run(
    call: Call, pack_path: str, function: str | None, program: str | None, trials: int, jobs: int, timeout: float
) -> None:
    """Run a pack's cases against your code, and write the run.

    It exits 0 whatever the cases do: the verdict is the job of `evalgate gate`. If EVALGATE_CASES names a file, as
    it does on a rerun, that says which cases run and how often.
    """
    if (function is None) == (program is None):
        raise click.UsageError("give either --call MODULE:FUNCTION or --command COMMAND")
    pack = read_pack(call.source(pack_path).unmapped())
    target = command_words(program or "") if function is None else function
    counts = _wanted_trials(trials)
    with progress("Replaying", len(planned_trials(pack, counts))) as advance:
        rows = replay(pack, target, trials=counts, jobs=jobs, timeout=timeout, redactor=call.redactor, on_done=advance)
    call.write(to_json(rows) if call.format == "json" else to_jsonl(rows))
    _say_outcome(rows)
    if warning := expectation_warning(pack.cases):
        say(warning, "yellow")


def _wanted_trials(default: int) -> int | dict[str, int]:
    cases_file = os.environ.get(CASES_VARIABLE)
    if not cases_file:
        return default
    return {case.id: case.trials for case in read_wanted(cases_file)}


def _say_outcome(rows: list[Row]) -> None:
    failures = list({row.id: row for row in rows if not row.passed}.values())
    for row in failures[:_MOST_FAILURES]:
        say(f"  failed {row.id}: " + "; ".join(map(quote, unmet(row))))
    if len(failures) > _MOST_FAILURES:
        say(f"  … and {len(failures) - _MOST_FAILURES:,} more")
    trials_by_case = Counter(row.id for row in rows)
    cases = len(trials_by_case)
    say(f"{cases - len(failures):,} of {count(cases, 'case')} passed{_every_trial(set(trials_by_case.values()))}.")


def _every_trial(counts: set[int]) -> str:
    if len(counts) > 1:
        return " every trial"
    trials = max(counts, default=1)
    return f" all {trials} trials" if trials > 1 else ""
