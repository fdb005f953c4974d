"""Writing waivers into the config, leaving the rest of the file as it is."""

import os
from collections.abc import Sequence
from datetime import date
from typing import Literal

from evalgate.config.edit import ConfigFile, editing
from evalgate.config.load import load_config
from evalgate.config.settings import Waiver, today
from evalgate.errors import EvalgateError, suggest
from evalgate.gate.decide import decide
from evalgate.gate.evidence import Evidence, SuiteEvidence
from evalgate.gate.locate import nothing_configured
from evalgate.gate.options import Options
from evalgate.gate.verdict import Verdict
from evalgate.model.result import Result
from evalgate.text import quote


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

    verdict, evidence = decide(options, config)
    suites = _chosen_suites(evidence, suite, config.file)
    targets = _find_cases(list(map(config.redact.redactor().name, cases)), suites)
    if regressed:
        targets |= _regressed_cases(verdict, {name: suites[name] for name in suites if name in config.suites})
    waivers = [Waiver(case=case, reason=reason, owner=owner, until=until, suite=name) for case, name in sorted(targets)]
    if waivers:
        with editing(config.file) as file:
            _add(file, waivers)
    if waivers and regressed:
        # With the cases that broke set aside, the flaky ones that got worse may block by themselves.
        waivers += add_waivers(options, (), reason=reason, owner=owner, until=until, regressed=True, suite=suite)
    return waivers


def _chosen_suites(evidence: Evidence, suite: str | None, file: str) -> dict[str, SuiteEvidence]:
    """Also those that this change removes, since their cases may need waivers to get past the old gate."""
    suites = evidence.suites_as_before | evidence.suites
    if suite is None:
        return suites
    if suite not in suites:
        raise EvalgateError(f"has no suite {quote(suite)}", suggest(suite, suites), file)
    return {suite: suites[suite]}


def _find_cases(cases: Sequence[str], suites: dict[str, SuiteEvidence]) -> set[tuple[str, str]]:
    """Each case with every suite that has it."""
    known = {name: suite.case_ids() for name, suite in suites.items()}
    targets = set()
    for case in cases:
        homes = [name for name in known if case in known[name]]
        if not homes:
            raise EvalgateError(f"no suite has a case {quote(case)}", suggest(case, set().union(*known.values())))
        targets |= {(case, name) for name in homes}
    return targets


def _regressed_cases(verdict: Verdict, suites: dict[str, SuiteEvidence]) -> set[tuple[str, str]]:
    for name, suite in suites.items():
        if suite.absent:
            cause = f"{quote(name)} has no results here, so there is no telling what regressed"
            remedy = "Run the eval first, name the cases, leave it out with `--suite`, or use `evalgate accept`"
            raise EvalgateError(cause, remedy, suite.absent[0])
        if all(other.baseline is None and other.pack is None for other in suites.values()):
            raise EvalgateError(
                f"{quote(name)} has no baseline, so there is no telling what regressed", "Name the cases"
            )
    targets = set()
    for objection in verdict.reasons:
        if objection.suite in suites and (objection.rule == "regression" or objection.code == "pack-regressed"):
            targets |= {(case, str(objection.suite)) for case in objection.cases}
    return targets


def _add(file: ConfigFile, waivers: list[Waiver]) -> None:
    """A waiver that the config has already is renewed in place."""
    existing = {(str(table["case"]), table.get("suite")): table for table in file.entries("waivers")}
    for waiver in waivers:
        terms = {"reason": waiver.reason, "owner": waiver.owner, "until": waiver.until}
        if renewed := existing.get((waiver.case, waiver.suite)) or existing.get((waiver.case, None)):
            renewed.update(terms)
        else:
            file.add("waivers", {"case": waiver.case, "suite": waiver.suite, **terms})
