"""The variants of a case: where a tool's file has several providers or prompts, an id ends in the name of one."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import zip_longest

from evalgate.model.direction import short_name
from evalgate.model.guards import lowest_score
from evalgate.model.run import CRASH, FAIL, NOT_RUN, PASS, UNSCORED, Case, Run, Trial

VARIANT = re.compile(r" \[([^\[\]]+)\]$")


def split_variant(id: str) -> tuple[str, str]:
    """The case and the variant, which is empty if the id names none."""
    ending = VARIANT.search(id) if id.endswith("]") else None
    if ending is None:
        return id, ""
    return id[: ending.start()], ending[1]


def full_name(id: str, run: Run) -> tuple[str, frozenset[str]]:
    """A case with its provider and prompt, whether its id names them or the run has only the one."""
    case, variant = split_variant(id)
    known = [run.provenance.model, run.provenance.task] if run.provenance else []
    only = [name for name in known if name and ", " not in name]
    return case, frozenset([*only, *filter(None, variant.split(", "))])


def cases_by_scorer(earlier: Run, later: Run) -> dict[str, dict[str, Case]]:
    """The cases of which `earlier` has one for each scorer, as release 0.1 read Inspect and pydantic-evals."""
    split: dict[str, dict[str, Case]] = defaultdict(dict)
    for id in sorted(earlier.cases.keys() - later.cases.keys()):
        case, scorer = split_variant(id)
        if scorer and case not in earlier.cases:
            split[case][scorer] = earlier.cases[id]
    if not split:
        return {}
    criteria = {name for case in later.cases.values() for name in case.criteria or ()}
    scorers = {name for by_scorer in split.values() for name in by_scorer}
    still_variants = {split_variant(id)[1] for id in later.cases}
    return split if scorers & criteria and scorers.isdisjoint(still_variants) else {}


def with_scorers_as_criteria(earlier: Run, split: dict[str, dict[str, Case]]) -> Run:
    """The run as it would be read today."""
    cases = dict(earlier.cases)
    for id, by_scorer in split.items():
        parts = [cases.pop(case.id) for case in by_scorer.values()]
        attempts = zip_longest(*(part.each_trial() for part in parts), fillvalue=Trial(NOT_RUN))
        trials = [_joined(dict(zip(by_scorer, attempt, strict=True)), earlier) for attempt in attempts]
        group = None if parts[0].group == id else parts[0].group
        cases[id] = replace(parts[0], id=id, group=group).with_trials(trials)
    return replace(earlier, cases=cases)


def _joined(by_scorer: dict[str, Trial], run: Run) -> Trial:
    ran = {name: trial for name, trial in by_scorer.items() if trial.outcome != NOT_RUN}
    outcomes = {trial.outcome for trial in ran.values()}
    if not ran:
        return Trial(NOT_RUN)
    if CRASH in outcomes:
        return Trial(CRASH, 0.0)
    criteria = {}
    for name, trial in ran.items():
        was_turned = trial.score is not None and short_name(name) in run.inverted
        criteria[name] = round(1 - (trial.score or 0), 12) if was_turned else trial.score
    score = lowest_score([trial.score for trial in ran.values()])
    if score is None:
        return Trial(UNSCORED, None, criteria)
    return Trial(FAIL if FAIL in outcomes else PASS, score, criteria)
