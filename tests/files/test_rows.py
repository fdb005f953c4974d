"""The one reader, on files as people save them and on files that are broken."""

import gzip
import io
import json
import random
import sys

import pytest

from evalgate import EvalgateError
from evalgate.files import json_text
from evalgate.files.records import read_document, read_records
from evalgate.files.rows import read_numbered
from evalgate.files.source import FieldMap, Source
from evalgate.files.values import to_date, to_number
from evalgate.model.row import Row

ROWS = [Row(id="007", score=0.5, passed=True, tags=("é", "b")), Row(id="8", score=1, passed=False)]
ONE, TWO = '{"id": "007", "score": 0.5, "passed": true, "tags": ["é", "b"]}', '{"id": 8, "score": 1, "passed": false}'
FILES = {
    "plain.jsonl": f"{ONE}\n{TWO}\n",
    "gaps.jsonl": f"\n{ONE}\n  \n\n\ufeff{TWO}",
    "array.json": f"[\n {ONE},\n {TWO}\n]",
    "array.jsonl": f"[{ONE}, {TWO}]",
    "pretty.jsonl": "\n".join(json.dumps(json.loads(row), indent=2) for row in (ONE, TWO)),
    "wrapped.json": f'{{"data": [{ONE}, {TWO}]}}',
    "keys.jsonl": '{"caseId": "007", "SCORE": "0.5", "Passed": "yes", "tags": "é, b"}\n' + TWO,
    "plain.csv": 'id,score,passed,tags\n007,0.5,true,"é,b"\n8,1,false,\n\nExported on Monday\n',
    "excel.csv": "sep=;\nResults, week 3;;;\n;;;\nCase ID;Score;Passed;Tags\n007;0,5;WAHR;é|b\n;;;\n8;100%;FALSCH\n",
    "spaced.csv": 'id, score, passed, tags\n007, .5, Yes, "é, b"\nid, score, passed, tags\n 8 , 1.0, No, N/A\n',
    "tabs.txt": 'ID\tScore\tPassed\tTags\n007\t5e-1\t1\t["é","b"]\n8\t1\t0\t\n',
    "list.yaml": "- &a {id: 007, score: 0.5, passed: yes, tags: [é, b]}\n- {<<: *a, id: 8, score: 1, passed: no, tags: []}\n",  # noqa: E501
}


def rows(name, content, **paths):
    content = content.encode() if isinstance(content, str) else content
    return [row for _, row in read_numbered(Source.of_bytes(name, content, FieldMap(paths)), Row)]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_every_spelling_gives_the_same_rows(name, encoding, newline):
    content = FILES[name].replace("\n", newline).encode(encoding)
    assert rows(name, content) == rows(f"{name}.gz", gzip.compress(content)) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "line", "said"),
    [
        ("a.jsonl", f"{ONE}\n\n{TWO[:-1]}\n", 3, "not valid JSON"),
        ("a.jsonl", f"{ONE}\n[1]\n", 2, "not an object"),
        ("a.jsonl", f'{ONE}\n{{"id": "a", "score": Infinity}}\n', 2, "finite number"),
        ("a.jsonl", f'{ONE}\n{{"id": "a", "score": 1.5}}\n', 2, "`score` is `1.5`"),
        ("a.json", f'[\n{ONE},\n{{"name": "a"}}]', 3, "--map id=FIELD"),
        ("a.json", f"[\n{ONE},\n{TWO}\n", 4, "cut off"),
        ("a.csv", "id,score\na,0,5\n", 2, "3 cells"),
        ("a.csv", 'id;latency\n"two\nlines";1\nb;1,250\n', 4, "thousands or decimals"),
        ("a.csv", 'id,score\n"a,1\nb,0\n', 2, "not valid CSV"),
        ("a.csv", "id,score\na,1\nb,0\nAverage,0.5\n", 4, "may be a summary"),
        ("a.csv", "id,output\na,One\ntwo\nb,x\n", 3, "not a row"),
        ("a.csv", "id,score,Score\na,1,0\n", 1, "two columns"),
        ("a.csv", "id,score\na,1\né,1\n".encode("cp1252"), 3, "UTF-8"),
        ("a.yaml", "- id: a\n  id: b\n", 2, "repeats the key"),
        ("a.yaml", "- id: a\n score: [\n", 2, "not valid YAML"),
        ("a.xlsx", b"PK\x03\x04", None, "Export it as CSV"),
        ("a.jsonl.gz", gzip.compress(ONE.encode(), mtime=0)[:-9], None, "damaged gzip"),
    ],
)
def test_a_mistake_is_named_with_its_line(name, content, line, said):
    with pytest.raises(EvalgateError) as raised:
        rows(name, content)
    assert (raised.value.file, raised.value.line, said in str(raised.value)) == (name, line, True)


def test_a_blank_under_the_preferred_name_does_not_hide_a_value_under_another():
    assert rows("a.jsonl", '{"id": "", "case_id": "a", "passed": "N/A", "success": true}') == [Row(id="a", passed=True)]


def test_map_reads_nested_and_dotted_keys():
    assert rows("a.jsonl", '{"n": "a", "score": 9, "m": {"f.1": [0.2]}}', id="n", score="m.f.1.0") == [
        Row(id="a", score=0.2)
    ]


def test_a_map_that_matches_nothing_is_an_error(cli, write):
    run = write("a.jsonl", [{"id": "a", "score": 1}])
    assert "no input has a field `typo`" in cli("gate", "--run", run, "--baseline", run, "--map", "group=typo").err


def test_quotes_are_text_in_a_tsv_that_does_not_quote():
    found = rows("a.tsv", 'id\toutput\na\t"Title" and more\nb\t"open\nc\tx\n')
    assert [row.output for row in found] == ['"Title" and more', '"open', "x"]


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FILES["plain.csv"].encode())))
    assert [row for _, row in read_numbered("-", Row)] == ROWS


def test_half_an_emoji_does_not_spoil_a_file():
    assert rows("a.jsonl", '{"id": "a", "output": "\\ud83d\\udeb2 \\ud83d"}')[0].output == "🚲 ?"


def test_nested_objects_know_their_lines(write):
    for name, text in (("a.json", '{"a":\n[\n{"b": 1}]}'), ("a.yaml", "a:\n\n- b: 1\n")):
        [(_, record)] = read_records(write(name, text), located=True)
        assert (record["a"][0].line, read_document(name)) == (3, {"a": [{"b": 1}]})


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("chunk", [1, 3, 10])
def test_where_a_chunk_ends_does_not_matter(monkeypatch, indent, chunk):
    monkeypatch.setattr(json_text, "_CHUNK_CHARS", chunk)
    records = [{"a": "x\n" * n, "b": [True, None, -12.5e-3 * n], "é": {}} for n in range(30)]
    for text in (json.dumps(records, indent=indent), "\n".join(json.dumps(r, indent=indent) for r in records)):
        found = list(read_records(Source.of_bytes("a.json", text.encode())))
        assert [record for _, record in found] == records
        assert all("{" in text.split("\n")[line - 1] for line, _ in found)


@pytest.mark.parametrize("name", FILES)
def test_mangled_files_give_rows_or_one_error(name):
    generator, refused = random.Random(name), 0
    for _ in range(300):
        content = bytearray(FILES[name].encode())
        for _ in range(generator.randint(1, 4)):
            at = generator.randrange(len(content) + 1)
            content[at : at + generator.randint(0, 5)] = bytes(generator.choices(b'{}[]",:;\n\\\0\xff*&!-e9 ', k=2))
        try:
            rows(name, bytes(content))
        except EvalgateError as error:
            refused += error.file == name
    assert refused > 50


@pytest.mark.parametrize(
    "text", ["2030-03-14", "2030/3/14", "14.3.2030", "March 14, 2030", "14-Mar-30", "2030-03-14T10:00Z"]
)
def test_dates(text):
    assert str(to_date(text)) == "2030-03-14"


@pytest.mark.parametrize("text", ["1200.5", "1,200.5", "1.200,5", "1\u00a0200,5", "１２００．５", "120050 %"])
def test_numbers(text):
    assert to_number(text) == 1200.5


def test_numbers_written_as_text_inside_criteria():
    [(_, row)] = read_numbered([{"id": "a", "criteria": {"tone": "0.5", "safe": 1, "cites": "n/a"}}], Row)
    assert row.criteria == {"tone": 0.5, "safe": 1, "cites": None}
    with pytest.raises(EvalgateError, match="in `criteria`, `tone` is `good`"):
        list(read_numbered([{"id": "a", "criteria": {"tone": "good"}}], Row))
