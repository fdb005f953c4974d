"""Tables that scripts write: with bare quotes, or with no header."""

import pytest

from evalgate.files.records import read_records
from evalgate.files.source import FieldMap, Source


def column(path, name, **paths):
    return [record.get(name) for _, record in read_records(Source.of(path, FieldMap(paths)), ["id", "text", "pass"])]


@pytest.mark.parametrize("comment", ["", "\t# see the guide"])
@pytest.mark.parametrize("texts", [['"So', 'it goes"', "on"], ['"Wait she said', 'a "b" c', "on"]])
def test_a_bare_quote_in_tsv_is_text(write, comment, texts):
    rows = "".join(f"{number}\t{text}\tyes\n" for number, text in enumerate(texts))
    assert column(write("a.tsv", f"id\ttext\tlabel{comment}\n{rows}"), "text") == texts


def test_a_spreadsheets_quoted_cell_may_still_span_lines(write):
    path = write("a.tsv", 'id\ttext\tlabel\n1\t"two\nlines"\tyes\n2\t"a ""b"""\tno\n')
    assert column(path, "text") == ["two\nlines", 'a "b"']


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('"Red, or blue?",x,pass\nWhy?,y,fail\n', ["Red, or blue?", "Why?"]),
        ("0,1\n0,1\n1,0\n", ["0", "0", "1"]),
        ("0,1,2\nWhy?,x,y\n", ["Why?"]),
        ("text,id\nWhy?,1\n", [None]),
    ],
)
def test_numbers_in_a_map_count_the_columns_of_a_file_without_a_header(write, content, expected):
    assert column(write("a.csv", content), "prompt", prompt="0") == expected


def test_leakage_reads_a_file_without_a_header(write, cli):
    path = write("quiz.csv", "Which planet is red?,Mars,A\nwhich planet is RED,Mars,B\n")
    result = cli("qa", "leakage-check", path, "--map", "prompt=0", "--format", "json").json
    assert (result["item_count"], result["finding_count"]) == (2, 1)
