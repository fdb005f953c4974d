import contextlib
import gzip
import json
import random
import re
from contextlib import suppress
from xml.etree import ElementTree

import pytest

from evalgate import Row, read_run
from evalgate.errors import EvalgateError
from tests.importers.result_files import FIXTURES, load, mangle, outcomes, read, run_format

HEADS = sorted(path.name for path in FIXTURES.glob("*.head.*"))
CASE_LISTS = ("results", "samples", "testCases", "cases", "failures")


def reversed_cases(name):
    """The file as the tool would write it for the cases in the opposite order."""
    if name.endswith(".xml"):
        root = ElementTree.parse(FIXTURES / name).getroot()
        root[0][:] = reversed(root[0])
        for number, case in enumerate(root[0], 1):
            case.set("name", re.sub(r"^test \d+", f"test {number}", case.get("name")))
        return ElementTree.tostring(root)
    document = load(name)
    holder = {"cases": document} if isinstance(document, list) else document
    holder = holder["results"] if isinstance(holder.get("results"), dict) else holder
    for cases in (holder[key] for key in CASE_LISTS if key in holder):
        cases.reverse()
        for position, case in enumerate(cases):
            case.update({key: position for key in ("testIdx", "order") if key in case})
            case.update({"doc_id": 100 - case["doc_id"]} if "doc_id" in case else {})
    return document


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("head", HEADS)
def test_the_gate_names_the_true_regressions_and_the_fix(cli, write, head, reverse):
    run = write(head, reversed_cases(head)) if reverse else FIXTURES / head
    base = FIXTURES / head.replace("head", "base")
    [suite] = cli("gate", "--run", run, "--baseline", base, "--format", "json").json["suites"]
    name = "tests.test_agent::test_answer[{}]" if head.startswith("junit") else "{}"
    assert suite["regressed"] == [name.format("refund-over-limit"), name.format("refund-window")]
    assert suite["fixed"] == [name.format("shipping-canada")]
    assert suite["missing"] == suite["new"] == suite["unscored"] == []


@pytest.mark.parametrize("head", HEADS)
def test_a_format_is_known_by_content_in_any_encoding(write, head):
    text = (FIXTURES / head).read_text().replace(' encoding="utf-8"', "")
    rows = read(head)
    assert len({(row.id, row.trial) for row in rows}) == len(rows)
    for content in (
        text.encode("utf-16"),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        gzip.compress(text.encode()),
    ):
        path = write("no-suffix", content)
        assert run_format(path) == head.partition(".")[0].removeprefix("promptfoo-")
        assert read_run(path) == rows


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\x89PNG\r\n\x1a\n\xff\xfe",
        b"PK\x03\x04 cut off",
        b"\x1f\x8b cut off",
        b"<html><body></body></html>",
        b"# A readme\n\nSome text.\n",
        b"[1, 2]",
        b"[" * 100_000,
        b'{"name": "a-package", "results": [], "cases": [1]}',
        b'{"id": "a", "input": "a case, with no result"}',
        b'{"output_id": "a", "criterion_id": "tone", "score": 1}',
        b'{"id": "span", "trace_id": "t", "error": null}',
    ],
    ids=lambda content: repr(content[:20]),
)
def test_foreign_files_are_no_runs(write, content):
    with suppress(EvalgateError):
        assert run_format(write("file", content)) is None


@pytest.mark.parametrize("name", sorted(path.name for path in FIXTURES.glob("*.json*") if "base" not in path.name))
def test_a_mangled_file_gives_sound_rows_or_a_message(name):
    chance, text = random.Random(name), json.dumps(load(name))
    for _ in range(100):
        document = json.loads(text)
        for _ in range(3):
            mangle(document, chance)
        with contextlib.suppress(EvalgateError):
            rows = read(document)
            assert all(row.id and (row.score is None or 0 <= row.score <= 1) for row in rows)
            assert len({(row.id, row.trial) for row in rows}) == len(rows)


@pytest.mark.parametrize("name", ["junit.options.xml", "promptfoo-junit.head.xml", "inspect.whole.eval"])
def test_a_cut_off_file_is_refused(name):
    content = (FIXTURES / name).read_bytes()
    for size in random.Random(0).sample(range(20, len(content) - 30), 30):
        with pytest.raises(EvalgateError):
            read(content[:size])


def test_map_reads_a_tools_own_record():
    rows = read("promptfoo.head.json", id="vars.question", score="namedScores.correct", tags="metadata.topic")
    kettle = [row for row in rows if "kettle" in row.id]
    assert [(row.score, row.passed, row.tags) for row in kettle] == [(0.0, None, ("refunds",))] * 3
    assert outcomes(rows)["Send the invoice for order A-3003."] == "EEE"


@pytest.mark.parametrize("field", sorted(Row.model_fields.keys() - {"id", "trial"}))
def test_every_field_of_a_row_can_be_mapped(field):
    examples = {"score": 0.25, "passed": False, "latency": 2.0, "cost": 3.0, "tags": ("a",), "criteria": {"a": 1.0}}
    value = examples.get(field, "text")
    case = {"name": "a", "inputs": "hello", "scores": {}, "assertions": {"ok": {"value": True}}, "mine": value}
    [row] = read({"name": "evals", "cases": [case]}, **{field: "mine"})
    assert getattr(row, field) == value


def test_map_reaches_a_criterion_by_name():
    assert set(outcomes(read("deepeval.head.json", score="criteria.Tool Correctness")).values()) == {"PPP"}


def test_a_mapped_id_must_be_in_every_case():
    with pytest.raises(EvalgateError, match=r"no `response.output` to take its id from"):
        read("promptfoo.head.json", id="response.output")


def test_a_mapped_score_must_be_a_fraction():
    with pytest.raises(EvalgateError, match="`score` is `31"):
        read("promptfoo.head.json", score="latencyMs")


def test_a_misspelt_path_stops_the_gate(cli):
    result = cli("gate", "--run", FIXTURES / "promptfoo.head.json", "--map", "score=namedScores.corect")
    assert result.code == 2
    assert "namedScores.corect" in result.err
