"""Writing waivers into the config, leaving the rest of the file as it is."""

import os
from collections.abc import Sequence
from datetime import date
from typing import Any

import tomlkit

from evalgate.errors import EvalgateError, suggest
from evalgate.files.source import Source
from evalgate.files.write import write_file
from evalgate.gate.config import Waiver, load_config, parse_config, today
from evalgate.gate.locate import nothing_configured
from evalgate.gate.project import decide
from evalgate.gate.request import Request
from evalgate.text import quote

_CODES = ("regressed", "beyond-noise", "undecided", "trade-off", "pack-regressed")


def waive(
    cases: Sequence[str] = (),
    *,
    reason: str,
    owner: str,
    until: date,
    regressed: bool = False,
    suite: str | None = None,
    request: Request | None = None,
) -> list[Waiver]:
    """Waive the named cases and, with `regressed`, all that this change made worse. Returns what was written."""
    request = request or Request()
    config = load_config(request.config)
    if config.file is None:
        raise nothing_configured(config, "Run `evalgate init` first")
    if not (reason.strip() and owner.strip()):
        raise EvalgateError("a waiver needs a reason and an owner", "Give both")
    if until < (request.as_of or today()):
        raise EvalgateError(f"{until} is in the past", "Give the last day on which the waiver holds")
    if suite is not None and suite not in config.suites:
        raise EvalgateError(f"has no suite {quote(suite)}", suggest(suite, config.suites), config.file)

    verdict, evidence, _ = decide(request)
    names = [name for name in config.suites if suite in (None, name)]
    known: dict[str, set[str]] = {name: set() for name in names}
    for name in names:
        inputs = evidence.suites[name]
        known[name].update(inputs.pack.severities if inputs.pack else ())
        known[name].update(*(side.outcomes for side in (inputs.run, inputs.baseline, inputs.new_baseline) if side))
    targets = []
    for case in map(config.redact.redactor().text, cases):
        if not (homes := [name for name in names if case in known[name]]):
            raise EvalgateError(f"no suite has a case {quote(case)}", suggest(case, set().union(*known.values())))
        targets += [(case, name) for name in homes]
    if regressed:
        targets += [
            (case, found.suite)
            for found in verdict.reasons
            if found.suite is not None and found.suite in names and found.code in _CODES
            for case in found.cases
        ]
    waivers = [
        Waiver(case=case, reason=reason, owner=owner, until=until, suite=name) for case, name in sorted(set(targets))
    ]
    if waivers:
        _write(config.file, waivers)
        # With the cases that broke set aside, the flaky ones that got worse may block by themselves.
        if regressed:
            waivers += waive(reason=reason, owner=owner, until=until, regressed=True, suite=suite, request=request)
    return waivers


def _write(path: str, waivers: list[Waiver]) -> None:
    source = Source.of(path)
    document: Any = tomlkit.parse(source.read_text())
    shared = os.path.basename(path) == "pyproject.toml"
    listed = (document["tool"]["evalgate"] if shared else document).get("waivers")
    held = {(str(table["case"]), table.get("suite")): table for table in listed or ()}
    inline = isinstance(listed, tomlkit.items.Array)
    added = ""
    for waiver in waivers:
        terms = {"reason": waiver.reason, "owner": waiver.owner, "until": waiver.until}
        entry = {"case": waiver.case, "suite": waiver.suite, **terms}
        if renewed := held.get((waiver.case, waiver.suite)) or held.get((waiver.case, None)):
            renewed.update(terms)
        elif inline:
            listed.append(entry)
        else:
            added += f"\n[[{'tool.evalgate.' if shared else ''}waivers]]\n{tomlkit.dumps(entry)}"
    content = source.encode_alike(tomlkit.dumps(document).rstrip("\n") + "\n" + added)
    parse_config(Source.of_bytes(path, content), path)
    write_file(path, content)
