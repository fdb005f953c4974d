"""Suites for the files that were found, with the packs and baselines that they need."""

import os
import re
from typing import Any

from evalgate.adopt.discover import Found
from evalgate.errors import EvalgateError
from evalgate.files.write import to_json, write_file
from evalgate.gate.new_baseline import record_baseline
from evalgate.model.setup import Setup
from evalgate.pack.compile import compile_pack
from evalgate.pack.drift import pack_drift
from evalgate.pack.model import DEFAULT_NAME, Pack, read_pack
from evalgate.text import count, quote, quote_some

_NEW_PACK = "evals/pack.json"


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
            _record(settings["run"], settings["baseline"], setup)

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
            current = found.sources and not pack_drift(pack, compile_pack(found.sources, name=pack.name, previous=pack))
            packs[path] = pack, found.sources if current else []
        if found.sources and not packs and not os.path.exists(_NEW_PACK):
            pack = compile_pack(found.sources, name=DEFAULT_NAME)
            if pack.cases:
                write_file(_NEW_PACK, to_json(pack))
                detail = f"{count(len(pack.cases), 'case')} from {quote_some(found.sources)}"
                setup.add(_NEW_PACK, "wrote", detail)
                packs[_NEW_PACK] = pack, found.sources
    except EvalgateError as error:
        found.skipped[error.file or _NEW_PACK] = error.cause
    if not any(sources for _, sources in packs.values()):
        found.skipped = dict.fromkeys(found.sources, "no pack was compiled from it") | found.skipped
    return packs


def _record(run: str, baseline: str, setup: Setup) -> None:
    if os.path.exists(baseline):
        setup.add(baseline, "kept", "a baseline")
        return
    try:
        recorded = record_baseline([run], baseline)
    except EvalgateError as error:
        setup.add(baseline, "skipped", error.cause)
    else:
        setup.add(baseline, "wrote", f"{count(recorded.cases, 'case')} from {quote(run)}")


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-") or "evals"
