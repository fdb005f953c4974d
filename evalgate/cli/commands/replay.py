"""`evalgate replay`."""

import os
from collections import Counter
from collections.abc import Iterator

import click

from evalgate.cli.common import Call, command
from evalgate.cli.console import progress, say
from evalgate.files.write import to_json, to_jsonl
from evalgate.harness.wanted import CASES_VARIABLE, read_wanted
from evalgate.model.row import Row
from evalgate.pack.model import Pack, read_pack
from evalgate.pack.processes import Target, command_words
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
@click.option("--judge", "judge_function", metavar="MODULE:FUNCTION", help="A function that decides written criteria.")
@click.option("--judge-command", "judge_program", metavar="COMMAND", help="A command that decides them.")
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
    call: Call,
    pack_path: str,
    function: str | None,
    program: str | None,
    judge_function: str | None,
    judge_program: str | None,
    trials: int,
    jobs: int,
    timeout: float,
) -> None:
    """Run a pack's cases against your code, and write the run.

    It exits 0 whatever the cases do: the verdict is the job of `evalgate gate`. If EVALGATE_CASES names a file, as
    it does on a rerun, that says which cases run and how often.
    """
    if (function is None) == (program is None):
        raise click.UsageError("give either --call MODULE:FUNCTION or --command COMMAND")
    if judge_function is not None and judge_program is not None:
        raise click.UsageError("give --judge or --judge-command, not both")
    pack = read_pack(call.source(pack_path).unmapped())
    target = command_words(program or "") if function is None else function
    judge: Target | None = judge_function if judge_program is None else command_words(judge_program)
    counts = _wanted_trials(trials)
    with progress("Replaying", len(planned_trials(pack, counts))) as advance:
        rows = replay(
            pack,
            target,
            judge=judge,
            trials=counts,
            jobs=jobs,
            timeout=timeout,
            redactor=call.redactor,
            on_done=advance,
        )
    call.write(to_json(rows) if call.format == "json" else to_jsonl(rows))
    _say_outcome(rows)
    for warning in _warnings(pack, rows, has_judge=judge is not None):
        say(warning, "yellow")


def _warnings(pack: Pack, rows: list[Row], has_judge: bool) -> Iterator[str]:
    if warning := expectation_warning(pack.cases):
        yield warning
    replayed = {row.id for row in rows if not row.error}
    cases = [case for case in pack.cases if case.case_id in replayed]
    if not has_judge and any(case.written_criteria for case in cases):
        yield "A case with a written criterion stays open without a judge. Give `--judge` or `--judge-command`."
    if any(case.limits_calls for case in cases) and not any(row.steps for row in rows):
        yield "No trial reported a tool call. `never_calls` and `max_steps` see only those in `steps` or `case.tool`."


def _wanted_trials(default: int) -> int | dict[str, int]:
    cases_file = os.environ.get(CASES_VARIABLE)
    if not cases_file:
        return default
    return {case.id: case.trials for case in read_wanted(cases_file)}


def _say_outcome(rows: list[Row]) -> None:
    failures = list({row.id: row for row in rows if not row.passed}.values())
    for row in failures[:_MOST_FAILURES]:
        outcome = "unscored" if row.passed is None else "failed"
        say(f"  {outcome} {row.id}: {quote(row.error or row.reason)}")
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
