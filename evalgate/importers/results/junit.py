"""JUnit XML, as pytest, promptfoo, Jest, Surefire and others write it."""

import re
from collections import Counter, defaultdict

from evalgate.files.source import Source
from evalgate.importers.results.junit_xml import RERUN_TAGS, Element, XmlTest, read_tests
from evalgate.importers.results.promptfoo_columns import description, variant_names
from evalgate.importers.results.pytest_names import TestName, read_names
from evalgate.importers.results.trials import RecordedTrial, amount, stated_id
from evalgate.text import quote

_PROMPTFOO_SUITE = re.compile(r"\[(?P<provider>.*)\] (?P<prompt>prompt \d+)")
_PROMPTFOO_TEST = re.compile(r"test (?P<number>\d{1,9})(?:: (?P<description>.*))?")
_NAME_THE_TESTS = "Name them with `ids=` in `parametrize`; if the names are your own, add `--map id=name`"


def read_trials(source: Source) -> list[RecordedTrial]:
    tests = read_tests(source)
    if tests and all(map(_is_promptfoos, tests)):
        return _promptfoo_trials(source, tests)
    _mark_pytest_reruns(tests)
    names = read_names(["::".join(filter(None, (test.classname.replace("\\", "/"), test.name))) for test in tests])
    trials = []
    for test, name in zip(tests, names, strict=True):
        for trial in _attempts(test):
            _identify(source, trial, test, name)
            trial.grader_failed = trial.passed is None and not trial.error
            trials.append(trial)
    return trials


def _identify(source: Source, trial: RecordedTrial, test: XmlTest, name: TestName) -> None:
    case_id = stated_id(test.record["properties"], ["case_id"])
    if case_id or (test.name and not name.positional) or "id" in source.fields.paths:
        trial.name = case_id or name.stable
        trial.identity = (name.stable, test.suites[1:])
    trial.how_to_name = _NAME_THE_TESTS
    trial.harness_name = name.unrepeated or None
    trial.attempt = name.repeat


def _attempts(test: XmlTest) -> list[RecordedTrial]:
    """A trial for each of Surefire's reruns, and one for the test's own outcome."""
    reruns = [_failed_attempt(test, outcome) for outcome in test.outcomes if outcome.tag in RERUN_TAGS]
    outcomes = {outcome.tag: outcome for outcome in test.outcomes}
    if failure := outcomes.get("error") or outcomes.get("failure"):
        last = _failed_attempt(test, failure)
    else:
        last = RecordedTrial(record=test.record, line=test.line, passed=_verdict(test, outcomes.get("skipped")))
    if last.error or last.passed is not None:
        last.latency = amount(test.record.get("time"))
    return [*reruns, last]


def _failed_attempt(test: XmlTest, outcome: Element) -> RecordedTrial:
    message = outcome.attributes.get("message") or outcome.attributes.get("type")
    if outcome.tag.lower().endswith("error"):
        return RecordedTrial(record=test.record, line=test.line, error=message or "error")
    return RecordedTrial(record=test.record, line=test.line, passed=False, reason=message)


def _verdict(test: XmlTest, skipped: Element | None) -> bool | None:
    """Whether a test with no `failure` or `error` passed. None if it did not run."""
    if skipped is not None:
        expected_to_fail = skipped.attributes.get("type") == "pytest.xfail"
        ran = not skipped.attributes.get("message", "").startswith("[NOTRUN]")
        return False if expected_to_fail and ran else None
    status = test.record.get("status")
    if status in ("notrun", "disabled", "skipped"):
        return None
    return status not in ("fail", "failed")


def _mark_pytest_reruns(tests: list[XmlTest]) -> None:
    """Fail each attempt that pytest-rerunfailures retried, which it writes as if it had passed."""
    attempts_by_test = defaultdict(list)
    for test in tests:
        if "pytest" in test.suites or "pytest tests" in test.suites:
            attempts_by_test[test.suites, test.classname, test.name].append(test)
    for attempts in attempts_by_test.values():
        retried = [attempt for attempt in attempts if not attempt.outcomes]
        if len(retried) == len(attempts):
            retried.pop()  # The last one did pass.
        for attempt in retried:
            attempt.outcomes.append(Element("failure", {}))


def _is_promptfoos(test: XmlTest) -> bool:
    return bool(_PROMPTFOO_SUITE.fullmatch(test.classname) and _PROMPTFOO_TEST.fullmatch(test.name))


def _promptfoo_trials(source: Source, tests: list[XmlTest]) -> list[RecordedTrial]:
    """Trials with the same ids as from promptfoo's JSON, as far as the XML allows."""
    variants = _promptfoo_variants(source, tests)
    trials = []
    for test in tests:
        [(number, text)] = _PROMPTFOO_TEST.findall(test.name)
        for trial in _attempts(test):
            trial.name = description(text)
            trial.how_to_name = "Give each test a `description`, or use promptfoo's JSON output"
            trial.variant = variants[test.classname]
            trial.attempt = int(number)
            trials.append(trial)
    uses = Counter((trial.name, trial.variant) for trial in trials if trial.name)
    if len(set(uses.values())) > 1:
        [((commonest, _), _)] = uses.most_common(1)
        cause = f"has several tests described as {quote(commonest)}, which may or may not be repeats"
        raise source.error(cause, "Give each test its own `description`, or use promptfoo's JSON output")
    return trials


def _promptfoo_variants(source: Source, tests: list[XmlTest]) -> dict[str, str]:
    """The variant's name for each `classname`."""
    pairs = {test.classname: _PROMPTFOO_SUITE.findall(test.classname)[0] for test in tests}
    if len({prompt for _, prompt in pairs.values()}) > 1:
        cause = "has several prompts that are known only by position, which would pair the wrong ones after an edit"
        raise source.error(cause, "Use promptfoo's JSON output")
    return variant_names(pairs)
