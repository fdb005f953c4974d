"""The test cases of a JUnit XML file, as written."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from evalgate.files.source import MAX_RECORD_CHARS, Record, Source
from evalgate.text import quote

MAX_DEPTH = 100
# Surefire's record of the other attempts at a test.
RERUN_TAGS = ("flakyFailure", "flakyError", "rerunFailure", "rerunError")
_OUTCOME_TAGS = ("failure", "error", "skipped", *RERUN_TAGS)
_FIX_THE_XML = "Fix the syntax, or write the file again if it was cut off"


class Element(NamedTuple):
    tag: str
    attributes: dict[str, str]


@dataclass
class XmlTest:
    """A `testcase`. `record` has its attributes and its `properties`; `suites` names the elements around it."""

    name: str
    classname: str
    record: Record
    line: int
    suites: tuple[str, ...]
    outcomes: list[Element] = field(default_factory=list)


class _Collector:
    """A parser's target that keeps test cases and drops logs."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.parser: Any = DefusedXMLParser(target=self)
        self.open_elements: list[Element] = []
        self.tests: list[XmlTest] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition("}")[2]
        line = self.parser.parser.CurrentLineNumber
        parents = [element.tag for element in self.open_elements[-2:]]
        if not parents and tag not in ("testsuites", "testsuite"):
            raise self.source.error(f"is XML with the root {quote(tag)}, not JUnit XML", "Give a JUnit report", line)
        if len(self.open_elements) >= MAX_DEPTH:
            raise self.source.error("is nested too deeply", f"Keep nesting within {MAX_DEPTH} levels", line)
        element = Element(tag, attributes)
        if tag == "testcase":
            self.tests.append(self._test(attributes, line))
        elif tag in _OUTCOME_TAGS and parents[-1] == "testcase":
            self.tests[-1].outcomes.append(element)
        elif tag == "property" and parents == ["testcase", "properties"]:
            self.tests[-1].record["properties"][attributes.get("name", "")] = attributes.get("value")
        self.open_elements.append(element)

    def data(self, text: str) -> None:
        tag, attributes = self.open_elements[-1]
        if tag in _OUTCOME_TAGS and text.strip() and not attributes.get("message"):
            attributes["message"] = text.strip()

    def end(self, _: str) -> None:
        self.open_elements.pop()

    def _test(self, attributes: dict[str, str], line: int) -> XmlTest:
        return XmlTest(
            name=attributes.get("name", "").strip(),
            classname=attributes.get("classname", "").strip(),
            record={**attributes, "properties": {}},
            line=line,
            suites=tuple(element.attributes.get("name", "") for element in self.open_elements),
        )


def read_tests(source: Source) -> list[XmlTest]:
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
    except ParseError as error:
        raise source.error(f"is not valid XML ({ErrorString(error.code)})", _FIX_THE_XML, error.position[0]) from None
    except (LookupError, ValueError) as error:
        # The declaration names an encoding that the parser does not have.
        raise source.error(f"is not valid XML ({error})", _FIX_THE_XML, 1) from None
    return collector.tests
