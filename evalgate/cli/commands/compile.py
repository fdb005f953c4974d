"""`evalgate compile`."""

import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

import click

from evalgate.cli.common import Call, command
from evalgate.cli.console import say
from evalgate.cli.options import marking
from evalgate.cli.protect import protect_inputs
from evalgate.errors import FINDINGS, EvalgateError
from evalgate.files.source import Source
from evalgate.files.tree import Disk
from evalgate.files.write import canonical, to_json, to_jsonl
from evalgate.gate.inputs import Inputs
from evalgate.importers.traces.read import NO_MARKS, Marks
from evalgate.pack.compile import PackBuilder, only_entrypoint
from evalgate.pack.drift import PackDrift, file_drift
from evalgate.pack.model import Pack, stored_name, stored_pack
from evalgate.pack.release import PackReport
from evalgate.pack.rubrics import standalone
from evalgate.redact.placeholders import outdated_in
from evalgate.report.document import with_next_step
from evalgate.report.views import pack_drift, pack_report
from evalgate.text import quote_some

_MOST_DOUBTS = 10
_OUTDATED = (
    "the sources have placeholders of an earlier release, against which a guess can be tested. "
    "Change those secrets, and see `Scrubbing old files` in docs/redaction.md."
)


class _Job(NamedTuple):
    """One pack to compile. `path` is its file, or None for standard output."""

    path: str | None
    sources: list[Source]


@command(
    "compile",
    example="evalgate compile evals/traces.jsonl evals/incidents.json -o evals/pack.json\nevalgate compile --check",
    formats=("text", "json", "jsonl", "markdown", "html"),
    rewrites="pack",
)
@click.argument("inputs", metavar="[INPUT]...", nargs=-1)
@click.option("--name", help="The pack's name.  [default: the one it has]")
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the pack differs from its sources.")
@click.option("--emit", "part", type=click.Choice(["cases", "rubrics", "fixtures"]), help="Write only this part.")
@click.option("--entrypoint", metavar="NAME", help="Keep only this entrypoint.")
@marking
def run(
    call: Call,
    inputs: Sequence[str],
    name: str | None,
    check: bool,
    part: str | None,
    entrypoint: str | None,
    **marking_options: Any,
) -> int:
    """Turn traces and incidents into a pack of regression cases.

    With no INPUT, compile every suite of the config that has `pack` and `sources`. With INPUT and no -o, print the
    release report.
    """
    marks = Marks(**marking_options)
    if check and (part or (inputs and not call.out)):
        raise click.UsageError("--check compares a whole pack: name it with -o, and leave out --emit")
    if not inputs and marks != NO_MARKS:
        raise click.UsageError("marks would be lost at the next compile: store them with `evalgate ingest`")

    # Every pack is compiled before any is written, so that an error leaves them all as they were.
    packs = {}
    for job in _jobs(call, inputs, check, is_partial=bool(part or entrypoint)):
        pack = _compiled(call, job, name, marks, check)
        packs[job.path] = pack if entrypoint is None else only_entrypoint(pack, entrypoint)
    if check:
        return _check(call, packs)
    for path, pack in packs.items():
        _write(call.redirected(path, _output_format(call, path, part)), pack, part)
    return 0


def _format_option() -> str | None:
    """What `--format` says. `call.format` may instead come from the ending of `-o`."""
    format: str | None = click.get_current_context().params["format"]
    return format


def _jobs(call: Call, inputs: Sequence[str], check: bool, is_partial: bool) -> list[_Job]:
    if inputs:
        return [_Job(call.out, call.sources(inputs))]
    jobs = _configured_jobs(call)
    wants_other_output = call.out or is_partial or (_format_option() and not check)
    if not wants_other_output:
        return jobs
    if len(jobs) > 1:
        raise click.UsageError("the config has several packs: name the INPUT files of the one you mean")
    if check and not call.out:
        return jobs
    # A part or a report must not replace the configured pack.
    return [_Job(call.out, jobs[0].sources)]


def _configured_jobs(call: Call) -> list[_Job]:
    config = call.config
    sources_by_pack = {}
    for suite in config.suites.values():
        if suite.pack and suite.sources:
            files = Inputs(config, suite, Disk(), call.fields)
            sources_by_pack[config.path(suite.pack)] = files.required(*suite.sources)
    if not sources_by_pack:
        remedy = "Run `evalgate compile INPUT... -o PACK`, or add both to a suite"
        raise EvalgateError("there is no INPUT, and no configured suite has `pack` and `sources`", remedy)
    return [_Job(path, sources) for path, sources in sources_by_pack.items()]


def _compiled(call: Call, job: _Job, name: str | None, marks: Marks, check: bool) -> Pack:
    protect_inputs([job.path], [source.name for source in job.sources])
    previous = stored_pack(job.path)
    builder = PackBuilder.of(job.sources, call.redactor, marks, previous)
    pack = builder.pack(name or stored_name(job.path))
    job.sources[0].fields.require_all_found()
    if not pack.cases and not check:
        remedy = "Mark failures with `--mark TRACE_ID` or `--map score=FIELD`; `evalgate inspect` lists the traces"
        raise job.sources[0].error("has no failing trace, golden trace or incident", remedy)
    _voice_doubts(builder, refuse=not check)
    if outdated_in(canonical(pack).decode()):
        say(f"warning: {_OUTDATED}", "yellow")
    gone = sorted(previous.severities.keys() - pack.severities.keys()) if previous else []
    if gone and not check:
        say(f"Leaving the pack, with any waiver and baseline result: {quote_some(gone)}.", "yellow")
    return pack


def _voice_doubts(builder: PackBuilder, refuse: bool) -> None:
    """Warn of each doubt. With `refuse`, one that is certain is an error."""
    doubts = builder.doubts()
    for doubt in doubts:
        if refuse and doubt.is_certain:
            raise doubt.error
    for doubt in doubts[:_MOST_DOUBTS]:
        say(f"warning: {doubt.error}", "yellow")
    if len(doubts) > _MOST_DOUBTS:
        say(f"… and {len(doubts) - _MOST_DOUBTS:,} more such cases", "yellow")
    if builder.unchecked:
        say(pack_report.unchecked_warning(builder.unchecked), "yellow")


def _check(call: Call, packs: dict[str | None, Pack]) -> int:
    result = PackDrift.of({str(path): file_drift(str(path), pack) for path, pack in packs.items()})
    # Here -o names the pack, and says nothing about the report.
    to_terminal = call.redirected(None, _format_option() or "text")
    if result.ok:
        to_terminal.emit(result)
        return 0
    update = call.redactor.text(_command_without_check())
    to_terminal.emit(result, lambda safe: with_next_step(pack_drift.document(safe), "To update it:", update))
    return FINDINGS


def _command_without_check() -> str:
    """This invocation, as the command that writes the pack."""
    context = click.get_current_context()
    words = ["evalgate", "compile", *context.params["inputs"]]
    for option in context.command.params:
        if isinstance(option, click.Option) and option.name not in ("check", "format"):
            for text in _option_texts(context.params.get(option.name or "")):
                words += [option.opts[0], text]
    return shlex.join(words)


def _option_texts(value: Any) -> list[str]:
    """An option's parsed value as the text of each time that it was given."""
    if value is None:
        return []
    if isinstance(value, dict):
        return [f"{field}={path}" for field, path in value.items()]
    return list(value) if isinstance(value, tuple) else [str(value)]


def _output_format(call: Call, path: str | None, part: str | None) -> str:
    """The call's format, except that a part, or a file whose name does not say otherwise, is JSON and not text."""
    if call.format != "text" or _format_option():
        return call.format
    if part or (path and not path.endswith(".txt")):
        return "json"
    return "text"


def _write(call: Call, pack: Pack, part: str | None) -> None:
    if call.format == "json":
        call.write(to_json(_part_of(pack, part) if part else pack, sort_keys=True))
    elif call.format == "jsonl":
        call.write(to_jsonl(_part_of(pack, part) if part else [pack], sort_keys=True))
    else:
        call.emit(PackReport.of(pack))
    if call.out and not part:
        say(pack_report.cases_summary(pack.cases))
        if warning := pack_report.expectation_warning(pack.cases):
            say(warning, "yellow")


def _part_of(pack: Pack, part: str) -> Sequence[object]:
    if part == "rubrics":
        return [standalone(rubric) for rubric in pack.rubrics]
    return pack.cases if part == "cases" else pack.fixtures
