"""Writing waivers into the config, leaving the rest of the file as it is."""

import os
from collections.abc import Sequence
from datetime import date
from typing import Any, Literal

import tomlkit

from evalgate.config.load import load_config, parse_config
from evalgate.config.settings import Waiver, today
from evalgate.errors import EvalgateError, suggest
from evalgate.files.source import Source
from evalgate.files.write import write_file
from evalgate.gate.decide import decide
from evalgate.gate.evidence import SuiteEvidence
from evalgate.gate.locate import nothing_configured
from evalgate.gate.options import Options
from evalgate.gate.verdict import Verdict
from evalgate.model.result import Result
from evalgate.text import quote

_REGRESSION_CODES = ("regressed", "beyond-noise", "undecided", "trade-off", "pack-regressed")


class Waived(Result):
    kind: Literal["waived"] = "waived"
    waivers: list[Waiver]


def waive(
    cases: Sequence[str] = (),
    *,
    reason: str,
    owner: str,
    until: date,
    regressed: bool = False,
    suite: str | None = None,
    config: str | os.PathLike[str] | None = None,
    base: str | None = None,
) -> list[Waiver]:
    """Waive the named cases and, with `regressed`, all that this change made worse. Returns what was written."""
    options = Options(config=config, base=base)
    return add_waivers(options, cases, reason=reason, owner=owner, until=until, regressed=regressed, suite=suite)


def add_waivers(
    options: Options, cases: Sequence[str], *, reason: str, owner: str, until: date, regressed: bool, suite: str | None
) -> list[Waiver]:
    config = load_config(options.config)
    if config.file is None:
        raise nothing_configured(config, "Run `evalgate init` first")
    if not (reason.strip() and owner.strip()):
        raise EvalgateError("a waiver needs a reason and an owner", "Give both")
    if until < (options.as_of or today()):
        raise EvalgateError(f"{until} is in the past", "Give the last day on which the waiver holds")
    if suite is not None and suite not in config.suites:
        raise EvalgateError(f"has no suite {quote(suite)}", suggest(suite, config.suites), config.file)

    verdict, evidence = decide(options, config)
    suites = {name: evidence.suites[name] for name in evidence.config.suites if suite in (None, name)}
    targets = _find_cases(config.redact.redactor().texts(cases), suites)
    if regressed:
        targets |= {(case, name) for case, name in _regressed_cases(verdict) if name in suites}
    waivers = [Waiver(case=case, reason=reason, owner=owner, until=until, suite=name) for case, name in sorted(targets)]
    if waivers:
        _write(config.file, waivers)
    if waivers and regressed:
        # With the cases that broke set aside, the flaky ones that got worse may block by themselves.
        waivers += add_waivers(options, (), reason=reason, owner=owner, until=until, regressed=True, suite=suite)
    return waivers


def _find_cases(cases: Sequence[str], suites: dict[str, SuiteEvidence]) -> set[tuple[str, str]]:
    """Each case with every suite that has it."""
    known = {name: _case_ids(suite) for name, suite in suites.items()}
    targets = set()
    for case in cases:
        homes = [name for name in known if case in known[name]]
        if not homes:
            raise EvalgateError(f"no suite has a case {quote(case)}", suggest(case, set().union(*known.values())))
        targets |= {(case, name) for name in homes}
    return targets


def _case_ids(suite: SuiteEvidence) -> set[str]:
    ids = set(suite.pack.severities if suite.pack else ())
    for run in (suite.run, suite.baseline, suite.new_baseline):
        ids.update(run.cases if run else ())
    return ids


def _regressed_cases(verdict: Verdict) -> set[tuple[str, str]]:
    regressions = [reason for reason in verdict.reasons if reason.code in _REGRESSION_CODES]
    return {(case, str(reason.suite)) for reason in regressions for case in reason.cases}


def _write(path: str, waivers: list[Waiver]) -> None:
    source = Source.of(path)
    document: Any = tomlkit.parse(source.read_text())
    is_shared = os.path.basename(path) == "pyproject.toml"
    listed = (document["tool"]["evalgate"] if is_shared else document).get("waivers")
    existing = {(str(table["case"]), table.get("suite")): table for table in listed or ()}
    appended = ""
    for waiver in waivers:
        terms = {"reason": waiver.reason, "owner": waiver.owner, "until": waiver.until}
        entry = {"case": waiver.case, "suite": waiver.suite, **terms}
        if renewed := existing.get((waiver.case, waiver.suite)) or existing.get((waiver.case, None)):
            renewed.update(terms)
        elif isinstance(listed, tomlkit.items.Array):
            listed.append(entry)
        else:
            appended += f"\n[[{'tool.evalgate.' if is_shared else ''}waivers]]\n{tomlkit.dumps(entry)}"
    content = source.encode_alike(tomlkit.dumps(document).rstrip("\n") + "\n" + appended)
    parse_config(Source.of_bytes(path, content), path)
    write_file(path, content)
