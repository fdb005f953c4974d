"""`compile`, `ingest`, `inspect` and `replay`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from evalgate.cli.common import Call, command, progress, protect_inputs, say
from evalgate.errors import FINDINGS, EvalgateError

if TYPE_CHECKING:
    from evalgate.files.source import Source
    from evalgate.importers.traces import Marks
    from evalgate.pack.inspection import File
    from evalgate.pack.model import Pack


def _marking(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--fail-below", type=float, metavar="SCORE", help="A lower score is a failure.  [default: 0.75]"),
        click.option("--golden", metavar="TRACE_ID", multiple=True, help="Pin this trace as right. Repeatable."),
        click.option("--mark", "failed", metavar="TRACE_ID", multiple=True, help="This trace failed. Repeatable."),
    ):
        function = option(function)
    return function


def _marks(failed: Sequence[str], golden: Sequence[str], fail_below: float | None) -> Marks:
    from evalgate.importers.traces import Marks

    return Marks(failed, golden, fail_below)


def _asked_format() -> str | None:
    return click.get_current_context().params["format"]  # type: ignore[no-any-return]


@command(
    "compile",
    example="evalgate compile evals/traces.jsonl evals/incidents.json -o evals/pack.json\nevalgate compile --check",
    formats=("text", "json", "jsonl", "markdown", "html"),
)
@click.argument("inputs", metavar="[INPUT]...", nargs=-1)
@click.option("--name", help="The pack's name.  [default: the one it has]")
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the pack differs from its sources.")
@click.option("--emit", type=click.Choice(["cases", "rubrics", "fixtures"]), help="Write only this part.")
@click.option("--entrypoint", metavar="NAME", help="Keep only this entrypoint.")
@_marking
def compile_(
    call: Call,
    inputs: Sequence[str],
    name: str | None,
    check: bool,
    emit: str | None,
    entrypoint: str | None,
    **marks: Any,
) -> int | None:
    """Turn traces and incidents into a pack of regression cases.

    With no INPUT, compile every suite of the config that has `pack` and `sources`. With INPUT and no -o, print the
    release report.
    """
    from evalgate.pack.compile import compile_pack, only_entrypoint
    from evalgate.pack.model import name_of

    elsewhere = call.out or emit or entrypoint or (_asked_format() and not check)
    if check and (emit or (inputs and not call.out)):
        raise click.UsageError("--check compares a whole pack: name it with -o, and leave out --emit")
    if not inputs and _marks(**marks) != _marks((), (), None):
        raise click.UsageError("marks would be lost at the next compile: store them with `evalgate ingest`")
    jobs = {call.out: call.sources(inputs)} if inputs else _configured(call)
    if not inputs and elsewhere:
        if len(jobs) > 1:
            raise click.UsageError("the config has several packs: name the INPUT files of the one you mean")
        jobs = {call.out or (path if check else None): sources for path, sources in jobs.items()}

    packs: dict[str | None, Pack] = {}
    for path, sources in jobs.items():
        protect_inputs([path], [source.name for source in sources])
        pack = compile_pack(sources, name=name or name_of(path), redactor=call.redactor, marks=_marks(**marks))
        sources[0].fields.require_all_found()
        if not pack.cases and not check:
            remedy = "Mark failures with `--mark TRACE_ID` or `--map score=FIELD`; `evalgate inspect` lists the traces"
            raise sources[0].error("has no failing trace, golden trace or incident", remedy)
        packs[path] = pack if entrypoint is None else only_entrypoint(pack, entrypoint)
    if check:
        return _check(call, {str(path): pack for path, pack in packs.items()})
    for call.out, pack in packs.items():
        _write(call, pack, emit)
    return None


def _configured(call: Call) -> dict[str | None, list[Source]]:
    from evalgate.gate.packs import PackFiles
    from evalgate.git import Disk

    config = call.config
    jobs: dict[str | None, list[Source]] = {
        config.path(suite.pack): PackFiles(config, suite, Disk(), call.fields).required(*suite.sources)
        for suite in config.suites.values()
        if suite.pack and suite.sources
    }
    if not jobs:
        remedy = "Run `evalgate compile INPUT... -o PACK`, or add both to a suite"
        raise EvalgateError("there is no INPUT, and no configured suite has `pack` and `sources`", remedy)
    return jobs


def _check(call: Call, packs: dict[str, Pack]) -> int:
    from evalgate.pack.drift import file_drift
    from evalgate.report.document import Command, Paragraph
    from evalgate.report.pack import drift_document

    drifts = {path: file_drift(path, pack) for path, pack in packs.items()}
    document = drift_document(drifts)
    if stale := any(drifts.values()):
        document = document._replace(blocks=[*document.blocks, Paragraph("To update it:"), Command(_same_compile())])
    totals = {
        kind: [name for d in drifts.values() for name in getattr(d, kind)] for kind in ("added", "removed", "changed")
    }
    # Here -o names the pack, and says nothing about the report.
    call.out, call.format = None, _asked_format() or "text"
    call.emit({"ok": not stale, **totals, "packs": drifts}, lambda: document)
    return FINDINGS if stale else 0


def _same_compile() -> str:
    """This invocation, without `--check`."""
    import shlex

    context = click.get_current_context()
    words = ["evalgate", "compile", *context.params["inputs"]]
    for option in context.command.params:
        given = context.params.get(option.name or "")
        if isinstance(option, click.Option) and option.name not in ("check", "format") and given is not None:
            values = map("=".join, given.items()) if isinstance(given, dict) else given if option.multiple else [given]
            words += [word for value in values for word in (option.opts[0], str(value))]
    return shlex.join(words)


def _write(call: Call, pack: Pack, emit: str | None) -> None:
    from evalgate.files.write import to_json, to_jsonl
    from evalgate.pack.rubrics import standalone
    from evalgate.report.pack import needs_expectation, pack_document, pack_summary

    if call.format == "text" and not _asked_format() and (emit or (call.out and not call.out.endswith(".txt"))):
        call.format = "json"
    data: Any = standalone(pack.rubrics) if emit == "rubrics" else getattr(pack, emit) if emit else pack
    call.emit(
        data,
        lambda: pack_document(pack),
        json=lambda: to_json(data, sort_keys=True),
        jsonl=lambda: to_jsonl(data if emit else [data], sort_keys=True),
    )
    if call.out and not emit:
        say(pack_summary(pack))
        if needing := needs_expectation(pack):
            say(needing, "yellow")


@command(
    "ingest",
    rewrites=True,
    example="evalgate ingest dump.otlp.jsonl --map score=user_rating -o evals/traces.jsonl",
    formats=("jsonl", "json"),
)
@click.argument("dumps", metavar="DUMP...", nargs=-1, required=True)
@_marking
def ingest(call: Call, dumps: Sequence[str], **marks: Any) -> None:
    """Keep the failing, marked and golden traces of a dump.

    They are redacted and added to the file that -o names, whose own lines stay as they are. An incident file among
    the inputs also keeps the traces that it names. With --format json and -o, the counts are printed.
    """
    from evalgate.files.write import to_json, to_jsonl
    from evalgate.pack.ingest import ingest, select_traces
    from evalgate.report.pack import ingest_summary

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


@command(
    "inspect", example="evalgate inspect dump.otlp.jsonl evals/incidents.json", formats=("text", "json", "markdown")
)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@_marking
def inspect(call: Call, inputs: Sequence[str], **marks: Any) -> None:
    """Summarise traces, incidents, packs, results, baselines or rubrics."""
    from evalgate.pack.inspection import inspect
    from evalgate.report.pack import inspection_document

    found = inspect(call.sources(inputs), redactor=call.redactor, marks=_marks(**marks), other=_baseline)
    call.emit(found, lambda: inspection_document(found))


def _baseline(source: Source) -> File | None:
    from evalgate.gate.baseline import FORMAT, is_baseline, read_baseline
    from evalgate.pack.inspection import File, run_counts

    if not is_baseline(source):
        return None
    results = read_baseline(source)
    return File(source.name, "baseline", FORMAT, run_counts(results.rows(), results.pass_threshold or 0))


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
def replay(call: Call, pack: str, function: str | None, program: str | None, trials: int, **limits: Any) -> None:
    """Run a pack's cases against your code, and write the run.

    It exits 0 whatever the cases do: the verdict is the job of `evalgate gate`.
    """
    from evalgate.files.write import to_json, to_jsonl
    from evalgate.pack.model import read_pack
    from evalgate.pack.processes import command_words
    from evalgate.pack.replay import replay
    from evalgate.report.pack import needs_expectation, replay_lines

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


COMMANDS = [compile_, ingest, inspect, replay]
