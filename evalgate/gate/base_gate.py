"""What the base commit's gate would say about a change that alters the gate."""

from collections.abc import Iterator
from typing import NamedTuple

from evalgate.config.settings import Config, Suite
from evalgate.gate.acceptance import covering, drop_of, needs_waivers
from evalgate.gate.evidence import Evidence, SuiteEvidence
from evalgate.gate.rules.edits import unmet_expectations
from evalgate.gate.rules.limits import check_reasons
from evalgate.gate.rules.reason import WAIVE_BELOW, accept_command, reason
from evalgate.gate.suite_rules import judge_suites
from evalgate.gate.verdict import Reason
from evalgate.model.result import Level, worst_level
from evalgate.text import quote


class _Objection(NamedTuple):
    """A reason that the base commit's gate gives, with how far its suite fell."""

    reason: Reason
    drop: float = 0.0
    needs_waivers: bool = False


def verdict_of_base_gate(evidence: Evidence) -> Level:
    """The verdict that this change would get from the base commit's config, rubrics, packs and baselines."""
    base_config = evidence.base_config or evidence.config
    return worst_level(objection.reason.level for objection in _objections(evidence, base_config))


def passes_by_change(evidence: Evidence) -> Reason:
    """For a change that the base commit's gate blocks and its own does not. Only a stated reason lets that through."""
    with_new_waivers = (evidence.base_config or evidence.config).model_copy(update={"waivers": evidence.config.waivers})
    unanswered = []
    for objection in _objections(evidence, with_new_waivers):
        names = [objection.reason.suite, _successor(objection.reason.suite, evidence)]
        is_accepted = covering(evidence.accepted, names, objection.drop) and not objection.needs_waivers
        if objection.reason.level == "block" and not is_accepted:
            unanswered.append(objection)

    message = "It passes only because it alters the gate: the base commit's gate would block it"
    if not unanswered:
        return reason("warn", "gate", "passes-by-change", message, "Review that as closely as the code")
    unanswered.sort(key=lambda objection: not objection.needs_waivers)
    first = unanswered[0].reason
    where = f"In {quote(first.suite)}: " if first.suite else ""
    remedy = f"Undo that, or say why with {accept_command(first.suite)}."
    if unanswered[0].needs_waivers:
        remedy = f"Undo that, or waive those cases {WAIVE_BELOW}."
    return Reason(
        level="block",
        rule="gate",
        code="passes-by-change",
        message=f"{message}. {where}{first.message}",
        remedy=remedy,
        cases=sorted({case for objection in unanswered if objection.needs_waivers for case in objection.reason.cases}),
    )


def _objections(evidence: Evidence, config: Config) -> Iterator[_Objection]:
    """Each suite is judged on the results that this change offers, and on those that the base's config points at."""
    offered = {}
    for name in config.suites:
        if suite := _offered(name, evidence):
            offered[name] = _as_at_base(suite, config.suites[name])
        else:
            message = "The suite has no results any more"
            yield _Objection(reason("block", "evidence", "missing", message, "Restore it", name), 1.0)
    readings = [offered]
    if still_there := {name: suite for name, suite in evidence.suites_as_before.items() if _has_results(suite)}:
        readings.append(
            offered | {name: _as_at_base(suite, config.suites[name]) for name, suite in still_there.items()}
        )

    qa = evidence.qa | evidence.qa_as_before
    before = evidence.model_copy(update={"config": config, "qa": qa, "lint": evidence.lint + evidence.lint_as_before})
    for suites in readings:
        for judged in judge_suites(before.model_copy(update={"suites": suites})):
            drop = drop_of(judged.comparison)
            for objection in (*judged.reasons, *unmet_expectations(judged.comparison)):
                yield _Objection(objection, drop, needs_waivers(objection, judged))
    yield from map(_Objection, check_reasons(before))


def _offered(name: str, evidence: Evidence) -> SuiteEvidence | None:
    """This change's results for a suite of the base commit, under its old name or a new one."""
    as_before = evidence.suites_as_before.get(name)
    current = evidence.suites.get(_successor(name, evidence) or name)
    if current is None or as_before is None:
        return current or (as_before if as_before and _has_results(as_before) else None)
    kept: dict[str, object] = {
        "baseline": as_before.baseline,
        "history": as_before.history,
        "lower_is_better": as_before.lower_is_better,
    }
    kept |= {"gold": as_before.gold or current.gold, "base_gold": as_before.base_gold}
    # The old pack and rubric still count, even if this change no longer names any.
    return current.model_copy(update=kept | {"base_pack": as_before.base_pack or current.base_pack})


def _has_results(suite: SuiteEvidence) -> bool:
    return not suite.absent and (suite.run is not None or suite.pack is not None)


def _successor(name: str | None, evidence: Evidence) -> str | None:
    """The suite that has taken over the cases of one that this change removes."""
    removed = evidence.suites_as_before.get(name or "")
    if removed is None or name in evidence.config.suites:
        return None
    cases = removed.case_ids()
    known = evidence.base_config.suites if evidence.base_config else {}
    shared = {new: len(cases & evidence.suites[new].case_ids()) for new in sorted(evidence.config.suites)}
    best = max((new for new in shared if new not in known), key=shared.__getitem__, default=None)
    return best if best and shared[best] else None


def _as_at_base(suite: SuiteEvidence, settings: Suite) -> SuiteEvidence:
    run = suite.run
    if run is not None and suite.base_rubric is not None:
        run = run.rescored(suite.base_rubric.rescore, settings.pass_threshold)
    rubric = suite.base_rubric or suite.rubric
    pack = suite.base_pack or suite.pack
    gold = suite.base_gold or suite.gold
    return suite.model_copy(update={"run": run, "rubric": rubric, "pack": pack, "gold": gold, "new_baseline": None})
