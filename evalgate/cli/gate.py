"""`gate`, `baseline`, `waive` and `reproduce`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from evalgate.cli.common import Call, command, protect_inputs, say
from evalgate.errors import FAIL_ON, FINDINGS, exit_code

if TYPE_CHECKING:
    from datetime import date

    from evalgate.gate.verdict import Verdict

_VERDICT_FORMATS = ("text", "json", "markdown", "html", "junit")


def _date(_: click.Context, __: click.Parameter, given: str | None) -> date | None:
    from evalgate.files.values import to_date

    try:
        return None if given is None else to_date(given)
    except ValueError as expected:
        raise click.BadParameter(f"write {expected}") from None


def _words(_: click.Context, __: click.Parameter, given: str | None) -> list[str] | None:
    return None if given is None else given.lower().replace(",", " ").split()


fail_on_option = click.option(
    "--fail-on",
    type=click.Choice(list(FAIL_ON)),
    default="warn",
    show_default=True,
    help="The mildest verdict that exits with a code other than 0.",
)
_base = click.option(
    "--base", metavar="REF", help="The commit that baselines come from.  [default: where the branch began]"
)
_as_of = click.option("--as-of", metavar="DATE", callback=_date, help="The day on which waivers are judged.")
_runs = click.option("--run", "runs", metavar="[SUITE=]FILE", multiple=True, help="This change's results. Repeatable.")
_baselines = click.option(
    "--baseline", "baselines", metavar="[SUITE=]FILE", multiple=True, help="Earlier results. Repeatable."
)
_FRACTION = click.FloatRange(0, 1)


def _emit_verdict(call: Call, verdict: Verdict) -> None:
    from evalgate.report.verdict import verdict_document

    def junit() -> bytes:
        from evalgate.report.junit import verdict_junit

        return verdict_junit(verdict, call.redactor)

    call.emit(verdict, lambda: verdict_document(verdict), junit=junit)


@command(
    "gate",
    formats=_VERDICT_FORMATS,
    example="evalgate gate --base origin/main\nevalgate gate --run head.json --baseline base.json",
)
@click.argument("inputs", nargs=-1, metavar="[PACK | TRACES...]")
@_runs
@_baselines
@_base
@fail_on_option
@click.option("--block-severities", metavar="A,B", callback=_words, help="Open pack cases of these block.")
@click.option("--warn-threshold", type=_FRACTION, help="The pack risk that warns.  [default: 0.35]")
@click.option("--block-threshold", type=_FRACTION, help="The pack risk that blocks.  [default: 0.65]")
@click.option("--pass-threshold", type=_FRACTION, help="The score that passes.  [default: 0.75]")
@click.option("--false-block-rate", type=float, help="How often noise alone may block.  [default: 0.05]")
@click.option("--deterministic", is_flag=True, default=None, help="Reruns never differ, so any regression blocks.")
@click.option("--allow-missing", is_flag=True, default=None, help="The run is a deliberate subset of the baseline.")
@_as_of
@click.option("--evidence", metavar="FILE", help="Also write the file that `evalgate reproduce` reads.")
def gate(call: Call, fail_on: str, evidence: str | None, **options: Any) -> int:
    """Say pass, warn or block."""
    from evalgate.gate.project import decide
    from evalgate.gate.request import Request

    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    request = Request(config=call.config_path, fields=call.fields, in_ci=in_ci, **options)
    if request.base is None and "GITHUB_EVENT_PATH" in os.environ and request.needs_base(call.config):
        from evalgate.github.event import base_commit

        request.base = base_commit(os.environ, call.config.path("."))
    inputs = [*request.inputs, *request.runs, *request.baselines, *call.config.all_paths]
    protect_inputs([call.out, evidence], inputs)
    outcome = decide(request)
    if evidence is not None:
        from evalgate.files.write import write_file
        from evalgate.gate.reproduce import evidence_bytes

        write_file(evidence, evidence_bytes(outcome.evidence, outcome.verdict))
    _emit_verdict(call, outcome.verdict)
    return exit_code(outcome.verdict.verdict, fail_on)


@command(
    "baseline",
    formats=("jsonl",),
    rewrites=True,
    example="evalgate baseline --append\nevalgate baseline run1.json run2.json -o evals/baseline.jsonl",
)
@click.argument("runs", nargs=-1, metavar="[RUN...]")
@click.option("--suite", "names", metavar="NAME", multiple=True, help="Only this suite of the config. Repeatable.")
@click.option("--append", is_flag=True, help="Add the runs as further trials.")
@click.option("--allow-missing", is_flag=True, help="Drop the cases that the runs no longer have.")
def baseline(call: Call, runs: Sequence[str], names: Sequence[str], append: bool, allow_missing: bool) -> None:
    """Record results for later changes to be compared with.

    With no RUN, records the current results of every suite that has a `baseline`.
    """
    from evalgate.files.write import write_file
    from evalgate.gate.baseline import baseline_bytes
    from evalgate.gate.record import baseline_targets, new_baseline
    from evalgate.text import count

    targets = baseline_targets(call.config, names, call.sources(runs), call.out, call.fields)
    if append and targets[0][1] is None:
        raise click.UsageError("--append needs the baseline to add to: give -o FILE or --suite NAME.")
    recorded = [(path, new_baseline(files, path, append, allow_missing)) for files, path in targets]
    call.fields.require_all_found()
    for path, results in recorded:
        if path is None:
            call.write(baseline_bytes(results))
            continue
        write_file(path, baseline_bytes(results))
        trials = max(map(len, results.outcomes.values()))
        say(f"Wrote {path}: {count(len(results.outcomes), 'case')}, {count(trials, 'trial')}")


@command(
    "waive",
    example='evalgate waive refund-window --reason "Waits for the new policy" --owner support --until 2030-03-01',
)
@click.argument("cases", nargs=-1, metavar="[CASE...]")
@click.option("--regressed", is_flag=True, help="Waive every case that this change broke.")
@click.option("--reason", required=True, help="Why the failure is accepted.")
@click.option("--owner", required=True, help="Who answers for it.")
@click.option("--until", required=True, metavar="DATE", callback=_date, help="The last day on which it holds.")
@click.option("--suite", metavar="NAME", help="Only in this suite.")
@_base
@_as_of
def waive(call: Call, cases: Sequence[str], base: str | None, as_of: date | None, **terms: Any) -> None:
    """Accept known failures for a time, in the config."""
    from evalgate.gate import waive as waiving
    from evalgate.gate.request import Request
    from evalgate.report.document import Document, Paragraph
    from evalgate.text import count, quote_some

    if not cases and not terms["regressed"]:
        raise click.UsageError("Name the cases, or pass --regressed.")
    request = Request(config=call.config_path, base=base, as_of=as_of, fields=call.fields)
    waivers = waiving.waive(cases, request=request, **terms)
    title = f"Waived {count(len(waivers), 'case')} until {terms['until']}" if waivers else "Nothing regressed"
    blocks = [Paragraph(quote_some([waiver.case for waiver in waivers], 20))] if waivers else []
    call.emit({"waivers": waivers}, lambda: Document(title, blocks))


@command("reproduce", formats=_VERDICT_FORMATS, example="evalgate reproduce evalgate-evidence.json.gz")
@click.argument("file")
@click.option("--here", is_flag=True, help="Judge this checkout instead, and say how it differs from FILE.")
@_runs
@_baselines
@fail_on_option
def reproduce(call: Call, file: str, here: bool, runs: Sequence[str], baselines: Sequence[str], fail_on: str) -> int:
    """Recompute a verdict from its evidence file, offline.

    Exits as `gate` does, or with 1 if the fingerprint is not the recorded one.
    """
    from evalgate.gate import reproduce as reproducing

    if here or runs or baselines:
        verdict, differences = reproducing.reproduce_here(file, call.config.file, runs, baselines)
    else:
        verdict, differences = reproducing.reproduce(file)
    _emit_verdict(call, verdict)
    say("\n".join(["The fingerprint differs.", *differences]) if differences else "The fingerprint matches.")
    return FINDINGS if differences else exit_code(verdict.verdict, fail_on)


COMMANDS: list[click.Command] = [gate, baseline, waive, reproduce]
