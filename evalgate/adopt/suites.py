"""Suites for the files that were found, with the packs and baselines that they need."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from evalgate.adopt.discover import Found, FoundRun
from evalgate.adopt.harnesses import Harness
from evalgate.config.settings import Config, Suite
from evalgate.errors import EvalgateError
from evalgate.files.tree import Disk
from evalgate.files.write import to_json, write_file
from evalgate.gate.inputs import Inputs
from evalgate.gate.new_baseline import Target, new_baseline, write_baseline
from evalgate.model.setup import Setup
from evalgate.pack.compile import compile_pack
from evalgate.pack.drift import pack_drift
from evalgate.pack.model import DEFAULT_NAME, Pack, read_pack
from evalgate.text import count, quote, quote_some

_NEW_PACK = "evals/pack.json"


Settings = dict[str, Any]


@dataclass
class Proposal:
    """`reading` has the settings by which results are read, such as `map`."""

    found: Found
    reading: Settings
    setup: Setup
    suites: dict[str, Settings] = field(default_factory=dict)

    def make(self, harnesses: Sequence[Harness]) -> dict[str, Settings]:
        """Each suite's settings by name. A harness takes the place of the results that it has left lying about."""
        runs = dict(self.found.runs)
        for path, (pack, sources) in _packs(self.found, self.setup).items():
            settings: Settings = {"pack": path, **({"sources": sources} if sources else {})}
            replay = next((file for file, run in runs.items() if not run.cases.isdisjoint(pack.severities)), None)
            if replay:
                self._add_file(path, settings, replay, runs.pop(replay))
            else:
                self._add(path, settings)
                self.setup.to_do.append(
                    f"With no run, every case of {quote(path)} is open, and the gate says "
                    f"{pack.without_run().verdict}. Give its suite a `command`."
                )
        for harness in harnesses:
            self._add_harness(harness, runs)
        for path, run in runs.items():
            self._add_file(run.pattern.replace("*", ""), dict(self.reading), path, run)
        return self.suites

    def _add_harness(self, harness: Harness, runs: dict[str, FoundRun]) -> None:
        settings: Settings = {"command": harness.command, "history": True, **self.reading}
        left = [path for path, run in runs.items() if harness.tool is None or run.tool in (harness.tool, "junit")]
        # A script that knows nothing of evalgate goes on writing where it does.
        if left and "EVALGATE_OUTPUT" not in harness.command:
            settings["run"] = [runs[path].pattern for path in left]
        for path in left:
            del runs[path]
        self._add(harness.name, settings)
        if harness.to_do and "run" not in settings:
            self.setup.to_do.append(harness.to_do)

    def _add(self, wanted: str, settings: Settings) -> str:
        stem = slug(os.path.basename(wanted).lstrip(".").partition(".")[0].strip("_-"))
        names = (stem, *(f"{stem}-{number}" for number in range(2, len(self.suites) + 3)))
        name = next(name for name in names if name not in self.suites)
        self.suites[name] = settings
        return name

    def _add_file(self, wanted: str, settings: Settings, path: str, run: FoundRun) -> None:
        """Bad results leave the suite with no baseline. One that cannot be written stops `init`, to be run again."""
        baseline = f"evals/baselines/{self._add(wanted, settings)}.jsonl"
        settings |= {"run": run.pattern, "baseline": baseline}
        if os.path.exists(baseline):
            self.setup.add(baseline, "kept", "a baseline")
            return
        try:
            made = new_baseline(
                Target(inputs_of(path, self.reading), baseline), append=False, update=False, allow_missing=False
            )
        except EvalgateError as error:
            self.setup.add(baseline, "skipped", error.cause)
            self.setup.to_do.append("Run the eval again, then `evalgate baseline`.")
        else:
            recorded = write_baseline(baseline, made)
            self.setup.add(baseline, "wrote", f"{count(recorded.cases, 'case')} from {quote(path)}")


def inputs_of(path: str, reading: Settings) -> Inputs:
    """A result file, as a suite with these settings reads it."""
    return Inputs(Config(), Suite.model_validate({"run": [path], **reading}), Disk())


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
                packs[_NEW_PACK] = pack, found.sources
    except EvalgateError as error:
        found.skipped[error.file or _NEW_PACK] = error.cause
    if _NEW_PACK in packs and not os.path.exists(_NEW_PACK):
        pack = packs[_NEW_PACK][0]
        write_file(_NEW_PACK, to_json(pack))
        setup.add(_NEW_PACK, "wrote", f"{count(len(pack.cases), 'case')} from {quote_some(found.sources)}")
    if not any(sources for _, sources in packs.values()):
        found.skipped = dict.fromkeys(found.sources, "no pack was compiled from it") | found.skipped
    return packs


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-") or "evals"
