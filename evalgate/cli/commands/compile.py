"""`evalgate compile`."""

import shlex
from collections.abc import Sequence
from typing import Any

import click

from evalgate.cli.common import Call, command, protect_inputs
from evalgate.cli.console import say
from evalgate.cli.options import marking
from evalgate.errors import FINDINGS, EvalgateError
from evalgate.files.source import Source
from evalgate.files.write import to_json, to_jsonl
from evalgate.gate.inputs import Inputs
from evalgate.git import Disk
from evalgate.importers.traces.read import Marks
from evalgate.pack.compile import compile_pack, only_entrypoint
from evalgate.pack.drift import file_drift
from evalgate.pack.model import Pack, name_of
from evalgate.pack.rubrics import standalone
from evalgate.report.document import Command, Paragraph
from evalgate.report.pack import drift_document, needs_expectation, pack_document, pack_summary


def _marks(failed: Sequence[str], golden: Sequence[str], fail_below: float | None) -> Marks:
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
@marking
def run(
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
    config = call.config
    jobs: dict[str | None, list[Source]] = {
        config.path(suite.pack): Inputs(config, suite, Disk(), call.fields).required(*suite.sources)
        for suite in config.suites.values()
        if suite.pack and suite.sources
    }
    if not jobs:
        remedy = "Run `evalgate compile INPUT... -o PACK`, or add both to a suite"
        raise EvalgateError("there is no INPUT, and no configured suite has `pack` and `sources`", remedy)
    return jobs


def _check(call: Call, packs: dict[str, Pack]) -> int:
    drifts = {path: file_drift(path, pack) for path, pack in packs.items()}
    document = drift_document(drifts)
    if stale := any(drifts.values()):
        document = document._replace(blocks=[*document.blocks, Paragraph("To update it:"), Command(_same_compile())])
    totals = {
        kind: [name for d in drifts.values() for name in getattr(d, kind)] for kind in ("added", "removed", "changed")
    }
    # Here -o names the pack, and says nothing about the report.
    call.out, call.format = None, _asked_format() or "text"
    call.emit_unported({"ok": not stale, **totals, "packs": drifts}, lambda: document)
    return FINDINGS if stale else 0


def _same_compile() -> str:
    """This invocation, without `--check`."""
    context = click.get_current_context()
    words = ["evalgate", "compile", *context.params["inputs"]]
    for option in context.command.params:
        given = context.params.get(option.name or "")
        if isinstance(option, click.Option) and option.name not in ("check", "format") and given is not None:
            values = map("=".join, given.items()) if isinstance(given, dict) else given if option.multiple else [given]
            words += [word for value in values for word in (option.opts[0], str(value))]
    return shlex.join(words)


def _write(call: Call, pack: Pack, emit: str | None) -> None:
    if call.format == "text" and not _asked_format() and (emit or (call.out and not call.out.endswith(".txt"))):
        call.format = "json"
    data: Any = standalone(pack.rubrics) if emit == "rubrics" else getattr(pack, emit) if emit else pack
    call.emit_unported(
        data,
        lambda: pack_document(pack),
        json=lambda: to_json(data, sort_keys=True),
        jsonl=lambda: to_jsonl(data if emit else [data], sort_keys=True),
    )
    if call.out and not emit:
        say(pack_summary(pack))
        if needing := needs_expectation(pack):
            say(needing, "yellow")
