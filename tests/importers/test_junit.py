import pytest

from evalgate.errors import EvalgateError
from evalgate.importers.results.pytest_names import read_names
from tests.importers.result_files import outcomes, read


def suite(*names, classname="t", body=""):
    cases = "".join(f'<testcase classname="{classname}" name="{name}"/>' for name in names)
    return f'<testsuite name="s">{cases}{body}</testsuite>'.encode()


def test_pytests_reruns_skips_repeats_and_properties():
    assert {id.removeprefix("test_options::"): found for id, found in outcomes(read("junit.options.xml")).items()} == {
        "a": "P",
        "b": "P",
        "test_known": "F",
        "test_never": "FFF",
        "test_not_run": "U",
        "test_repeated[refund]": "PF",
        "test_second_try": "FP",
        "test_skipped": "U",
        "test_teardown": "FE",
    }


def test_a_property_can_be_the_score():
    assert {row.id: row.score for row in read("junit.options.xml", score="properties.f1")}["a"] == 0.5


def test_other_runners():
    body = """
        <testcase name="surefire" time="1.5"><flakyFailure message="x"/><flakyError>trace</flakyError></testcase>
        <testcase name="gtest" status="notrun"/>
        <testcase name="jest"><failure>Expected 3</failure><system-out>log</system-out></testcase>
        <testcase name="go"/><testcase name="go"/>"""
    rows = read(b"\n<?xml version='1.0'?>" + suite(body=body))
    assert outcomes(rows) == {"surefire": "FEP", "gtest": "U", "jest": "F", "go": "PP"}
    assert [(row.reason, row.latency) for row in rows if row.id == "jest" or row.latency] == [
        ("Expected 3", None),
        (None, 1.5),
    ]


def test_one_test_in_two_suites_is_two_cases():
    browsers = "".join(f'<testsuite name="{name}"><testcase name="login"/></testsuite>' for name in "ab")
    assert list(outcomes(read(f"<testsuites>{browsers}</testsuites>".encode())).values()) == ["P", "P"]


def test_positional_parameters_are_refused_unless_claimed():
    content = suite("test[case0]", "test[case1]")
    with pytest.raises(EvalgateError, match=r"only by position.*--map id=name"):
        read(content)
    assert list(outcomes(read(content, id="name"))) == ["test[case0]", "test[case1]"]


@pytest.mark.parametrize(
    "names", [["t[gpt4]", "t[gpt5]"], ["t[q1]", "t[q2]"], ["t[0]", "t[1]"], ["t[1-2]", "t[3-4]"], ["t[a-1-1]"], ["t[]"]]
)
def test_parameters_that_only_look_like_positions_or_repeats(names):
    assert [(name.stable, name.positional) for name in read_names(names)] == [(name, False) for name in names]


def test_promptfoos_xml_pairs_with_its_json():
    assert outcomes(read("promptfoo-junit.head.xml")) == outcomes(read("promptfoo.head.json"))


def test_promptfoos_providers_stay_apart():
    both = b"".join(suite("test 1: a", classname=f"[{name}] prompt 1") for name in ("gpt", "claude"))
    assert list(outcomes(read(b"<testsuites>" + both + b"</testsuites>"))) == ["a [claude]", "a [gpt]"]


def test_promptfoos_numbered_prompts_are_refused():
    both = b"".join(suite("test 1: a", classname=f"[gpt] prompt {number}") for number in (1, 2))
    with pytest.raises(EvalgateError, match=r"only by position.*JSON"):
        read(b"<testsuites>" + both + b"</testsuites>")


LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (suite("test 1", "test 2", classname="[gpt] prompt 1"), "only by position"),
        (suite("test 1: a", "test 2: a", "test 3: b", classname="[gpt] prompt 1"), "may or may not be repeats"),
        (f'<!DOCTYPE t [<!ENTITY e0 "ha">{LAUGHS}]>'.encode() + suite("&e9;"), "declares XML entities"),
        (b'<!DOCTYPE t [<!ENTITY e SYSTEM "other.txt">]>' + suite(body="&e;"), "declares XML entities"),
        (b"<testsuite>" * 100_000, "nested too deeply"),
        (b"<coverage/>", "root `coverage`"),
        (b"<testsuite>\n<testcase>\n</testsuite>", r"results:3: is not valid XML \(mismatched tag\)"),
        (b"<?xml version='1.0' encoding='unheard-of'?><testsuite/>", "not valid XML"),
    ],
    ids=range(8),
)
def test_refusals(content, message):
    with pytest.raises(EvalgateError, match=message):
        read(content)
