"""Suites for the files that were found, with the packs and baselines that they need."""

import os
import re
from typing import Any, Literal

import msgspec

from evalgate.adopt.discover import Found
from evalgate.errors import EvalgateError
from evalgate.files.write import to_json, write_file
from evalgate.gate.record import record_baseline
from evalgate.pack.compile import compile_pack
from evalgate.pack.drift import pack_drift
from evalgate.pack.model import DEFAULT_NAME, Pack, read_pack
from evalgate.text import count, quote, quote_some

_NEW_PACK = "evals/pack.json"


class Step(msgspec.Struct):
    file: str
    action: Literal["wrote", "added to", "kept", "skipped"]
    detail: str


class Setup(msgspec.Struct):
    steps: list[Step]
    to_do: list[str]


def propose_suites(found: Found, setup: Setup) -> dict[str, dict[str, Any]]:
    """Each suite's settings by name."""
    suites: dict[str, dict[str, Any]] = {}
    runs = dict(found.runs)

    def add(path: str, settings: dict[str, Any]) -> None:
        wanted = slug(os.path.basename(path).lstrip(".").partition(".")[0])
        name = next(n for n in (wanted, *(f"{wanted}-{i}" for i in range(2, len(suites) + 3))) if n not in suites)
        suites[name] = settings
        if "run" in settings:
            settings["baseline"] = f"evals/baselines/{name}.jsonl"
            setup.steps.append(_record(settings["run"], settings["baseline"]))

    for path, (pack, sources) in _packs(found, setup).items():
        settings: dict[str, Any] = {"pack": path, **({"sources": sources} if sources else {})}
        if replay := next((run for run, cases in runs.items() if not cases.isdisjoint(pack.severities)), None):
            settings["run"] = replay
            del runs[replay]
        else:
            setup.to_do.append(
                f"With no run, every case of {quote(path)} is open, and the gate says {pack.without_run().verdict}. "
                "Run `evalgate replay` and set `run`, or use `evalgate waive`."
            )
        add(path, settings)
    for run in runs:
        add(run, {"run": run})
    return suites


def _packs(found: Found, setup: Setup) -> dict[str, tuple[Pack, list[str]]]:
    """The packs that are there, each with the traces if it was compiled from them; or else a new one."""
    packs: dict[str, tuple[Pack, list[str]]] = {}
    try:
        for path in found.packs:
            pack = read_pack(path)
            current = found.sources and not pack_drift(pack, compile_pack(found.sources, name=pack.name))
            packs[path] = pack, found.sources if current else []
        if found.sources and not packs and not os.path.exists(_NEW_PACK):
            pack = compile_pack(found.sources, name=DEFAULT_NAME)
            if pack.cases:
                write_file(_NEW_PACK, to_json(pack))
                detail = f"{count(len(pack.cases), 'case')} from {quote_some(found.sources)}"
                setup.steps.append(Step(_NEW_PACK, "wrote", detail))
                packs[_NEW_PACK] = pack, found.sources
    except EvalgateError as error:
        found.skipped[error.file or _NEW_PACK] = error.cause
    if not any(sources for _, sources in packs.values()):
        found.skipped = dict.fromkeys(found.sources, "no pack was compiled from it") | found.skipped
    return packs


def _record(run: str, baseline: str) -> Step:
    if os.path.exists(baseline):
        return Step(baseline, "kept", "a baseline")
    try:
        results = record_baseline([run], baseline)
    except EvalgateError as error:
        return Step(baseline, "skipped", error.cause)
    return Step(baseline, "wrote", f"{count(len(results.outcomes), 'case')} from {quote(run)}")


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-") or "evals"
