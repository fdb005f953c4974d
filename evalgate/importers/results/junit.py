"""JUnit XML, as pytest, promptfoo, Jest, Surefire and others write it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from evalgate.files.source import MAX_RECORD_CHARS, Record, Source
from evalgate.importers.results import promptfoo
from evalgate.importers.results.cases import Case, amount, own_id
from evalgate.importers.results.pytest_names import read_names
from evalgate.model.row import Row
from evalgate.text import quote

MAX_DEPTH = 100

_PROMPTFOO_SUITE = re.compile(r"\[(.*)\] (prompt \d+)")
_PROMPTFOO_TEST = re.compile(r"test (\d{1,9})(?:: (.*))?")
# Surefire's record of the other attempts at a test.
_RERUNS = ("flakyFailure", "flakyError", "rerunFailure", "rerunError")
_OUTCOMES = ("failure", "error", "skipped", *_RERUNS)


class _Test:
    def __init__(self, attributes: dict[str, str], line: int, suites: tuple[str, ...]) -> None:
        self.line, self.suites = line, suites
        self.name, self.classname = attributes.get("name", "").strip(), attributes.get("classname", "").strip()
        self.record: Record = {**attributes, "properties": {}}
        self.outcomes: list[tuple[str, dict[str, str]]] = []


class _Collector:
    """A parser's target that keeps test cases and drops logs."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.parser: Any = DefusedXMLParser(target=self)
        self.open: list[tuple[str, dict[str, str]]] = []
        self.tests: list[_Test] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, line = tag.rpartition("}")[2], self.parser.parser.CurrentLineNumber
        parents = [name for name, _ in self.open[-2:]]
        if not parents and tag not in ("testsuites", "testsuite"):
            raise self.source.error(f"is XML with the root {quote(tag)}, not JUnit XML", "Give a JUnit report", line)
        if len(self.open) >= MAX_DEPTH:
            raise self.source.error("is nested too deeply", f"Keep nesting within {MAX_DEPTH} levels", line)
        if tag == "testcase":
            self.tests.append(_Test(attributes, line, tuple(suite.get("name", "") for _, suite in self.open)))
        elif tag in _OUTCOMES and parents[-1] == "testcase":
            self.tests[-1].outcomes.append((tag, attributes))
        elif tag == "property" and parents == ["testcase", "properties"]:
            self.tests[-1].record["properties"][attributes.get("name", "")] = attributes.get("value")
        self.open.append((tag, attributes))

    def data(self, text: str) -> None:
        tag, attributes = self.open[-1]
        if tag in _OUTCOMES and text.strip() and not attributes.get("message"):
            attributes["message"] = text.strip()

    def end(self, _: str) -> None:
        self.open.pop()


def cases(source: Source) -> list[Case]:
    tests = _parse(source)
    if tests and all(_PROMPTFOO_SUITE.fullmatch(t.classname) and _PROMPTFOO_TEST.fullmatch(t.name) for t in tests):
        return _promptfoo_cases(source, tests)
    _mark_pytest_reruns(tests)
    found = []
    names = read_names(["::".join(filter(None, (test.classname, test.name))) for test in tests])
    for test, name in zip(tests, names, strict=True):
        own = own_id(test.record["properties"], ["case_id"])
        for row in _attempts(test):
            case = Case(record=test.record, line=test.line, result=row, attempt=name.repeat)
            case.nameless = "Name them with `ids=` in `parametrize`; if the names are your own, add `--map id=name`"
            if own or (test.name and not name.positional) or "id" in source.fields.paths:
                case.name, case.keys = own or name.stable, (name.stable, test.suites[1:])
            case.grader_failed = row.passed is None and not row.error
            found.append(case)
    return found


def _parse(source: Source) -> list[_Test]:
    with source.binary() as stream:
        content = stream.read(MAX_RECORD_CHARS + 1)
    if len(content) > MAX_RECORD_CHARS:
        cause = f"is an XML file of more than {MAX_RECORD_CHARS >> 20} MiB"
        raise source.error(cause, "Split it, or leave the tests' logs out of it")
    collector = _Collector(source)
    try:
        # An XML declaration must come first, and scripts that paste one in often leave a blank line before it.
        collector.parser.feed(content.lstrip())
        collector.parser.close()
    except DefusedXmlException:
        raise source.error("declares XML entities, which are not expanded", "Remove the DOCTYPE") from None
    except (ParseError, LookupError, ValueError) as error:
        cause = f"is not valid XML ({str(error).partition(': line')[0]})"
        line = error.position[0] if isinstance(error, ParseError) else 1
        raise source.error(cause, "Fix the syntax, or write the file again if it was cut off", line) from None
    return collector.tests


def _attempts(test: _Test) -> Iterator[Row]:
    seconds = amount(test.record.get("time"))
    found = dict(test.outcomes)
    for tag, details in test.outcomes:
        if tag in _RERUNS:
            yield _failed(details, crashed=tag.endswith("Error"))
    skipped = found.get("skipped")
    if "error" in found or "failure" in found:
        yield _failed(found.get("error", found.get("failure", {})), "error" in found).model_copy(
            update={"latency": seconds}
        )
    elif skipped and skipped.get("type") == "pytest.xfail" and not skipped.get("message", "").startswith("[NOTRUN]"):
        yield Row(id="-", passed=False, latency=seconds)
    elif skipped is not None or test.record.get("status") in ("notrun", "disabled", "skipped"):
        yield Row(id="-")
    else:
        yield Row(id="-", passed=test.record.get("status") not in ("fail", "failed"), latency=seconds)


def _failed(details: dict[str, str], crashed: bool) -> Row:
    message = details.get("message") or details.get("type")
    return Row(id="-", error=message or "error") if crashed else Row(id="-", passed=False, output=message)


def _mark_pytest_reruns(tests: list[_Test]) -> None:
    """Under pytest-rerunfailures, each attempt that failed and was retried is written as if it had passed."""
    attempts = defaultdict(list)
    for test in tests:
        if not {"pytest", "pytest tests"}.isdisjoint(test.suites):
            attempts[test.suites, test.classname, test.name].append(test)
    for own in attempts.values():
        bare = [test for test in own if not test.outcomes]
        for test in bare[:-1] if len(bare) == len(own) else bare:
            test.outcomes.append(("failure", {}))


def _promptfoo_cases(source: Source, tests: list[_Test]) -> list[Case]:
    """The same ids as from promptfoo's JSON, as far as the XML allows."""
    suites = {t.classname: (suite[1], suite[2]) for t in tests if (suite := _PROMPTFOO_SUITE.fullmatch(t.classname))}
    if len({prompt for _, prompt in suites.values()}) > 1:
        cause = "has several prompts that are known only by position, which would pair the wrong ones after an edit"
        raise source.error(cause, "Use promptfoo's JSON output")
    variants = promptfoo.variant_names(suites)
    found = [
        Case(
            record=test.record,
            line=test.line,
            result=row.model_copy(update={"output": None}),
            name=promptfoo.description(name[2]),
            nameless="Give each test a `description`, or use promptfoo's JSON output",
            variant=variants[test.classname],
            attempt=int(name[1]),
        )
        for test in tests
        if (name := _PROMPTFOO_TEST.fullmatch(test.name))
        for row in _attempts(test)
    ]
    uses = Counter((case.name, case.variant) for case in found if case.name)
    if len(set(uses.values())) > 1:
        cause = f"has several tests described as {quote(uses.most_common(1)[0][0][0])}, which may or may not be repeats"
        raise source.error(cause, "Give each test its own `description`, or use promptfoo's JSON output")
    return found
