"""CSV and TSV as spreadsheets save them: any usual separator, titles above the header, empty rows."""

import csv
from collections import Counter, deque
from collections.abc import Collection, Generator, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import IO

from evalgate.files.names import field_name
from evalgate.files.source import MAX_RECORD_CHARS, Record, Source
from evalgate.files.values import BOOLEANS
from evalgate.files.write import FORMULA_STARTS
from evalgate.text import quote

_SEPARATORS = ",\t;|"
_HEADER_WITHIN_LINES = 30
_SUMMARIES = ("Total", "TOTAL", "Totals", "Grand Total", "Sum", "Average", "AVERAGE", "Mean", "Overall", "OVERALL")
_Cells = tuple[int, list[str]]


def table_records(source: Source, known: Collection[str], totals: bool) -> Iterator[tuple[int, Record]]:
    """Each row's filled cells under the header's names, as written. With `totals`, the last row may be a summary."""
    csv.field_size_limit(MAX_RECORD_CHARS)
    with source.text() as stream:
        lines = _lines(source, stream)
        top = list(islice(lines, _HEADER_WITHIN_LINES))
        if not "".join(top).strip():
            return
        separator, skipped = _find_header(top, known)
        if _lacks_header(source, top[skipped], separator, known):
            rows = _under_numbers(_numbered_cells(source, chain(top, lines), separator, 0))
        else:
            rows = _numbered_cells(source, chain(top[skipped:], lines), separator, skipped)
        last_line, last_name = yield from _records(source, rows, separator)
    if not totals and last_name.strip(" :") in _SUMMARIES:
        cause = f"ends in a row named `{last_name}`, which may be a summary of the others"
        raise source.error(cause, "Delete it, or move it up if it is data", last_line)


def _lacks_header(source: Source, line: str, separator: str, known: Collection[str]) -> bool:
    """Whether `--map` counts the columns from 0, and the likeliest header has no name in it. pandas writes `0,1,2`."""
    paths = source.fields.paths.values()
    if not paths or not all(path.isdecimal() for path in paths):
        return False
    cells = [field_name(cell.strip(' "\n')) for cell in line.split(separator)]
    filled = list(filter(None, cells))
    is_numbered = len(filled) > 2 and filled == [str(number) for number in range(len(filled))]
    names = [cell for cell in filled if not cell.isdecimal() and cell not in BOOLEANS]
    return not is_numbered and not any(name in known for name in names)


def _under_numbers(rows: Iterator[_Cells]) -> Iterator[_Cells]:
    """The rows, below a header of the columns' numbers."""
    line, first = next(row for row in rows if row[1])
    # The space keeps a row such as `0,1` from being dropped as a repeat of the header.
    return chain([(line, [f"{number} " for number in range(len(first))]), (line, first)], rows)


def _numbered_cells(source: Source, lines: Iterator[str], separator: str, skipped: int) -> Iterator[_Cells]:
    """Each row with the line on which it starts, from the header on."""
    header = next(lines)
    reader = csv.reader(
        chain([header], lines),
        delimiter=separator,
        skipinitialspace=f"{separator} " in header,
        strict=True,
        quotechar=None if separator == "\t" and _never_quotes(source, skipped) else '"',
    )
    line = skipped + 1
    try:
        for cells in reader:
            yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        remedy = "Close the quoted cell, and double each quote inside one"
        raise source.error(f"is not valid CSV ({error})", remedy, line) from None


def _records(
    source: Source, rows: Iterator[_Cells], separator: str
) -> Generator[tuple[int, Record], None, tuple[int, str]]:
    """Returns the line and first cell of the last record."""
    line, header = next(rows)
    names = _column_names(source, header, line)
    last = line, ""
    lone_cell_line = None
    # A mapped column is there even if all its cells are empty.
    blanks = dict.fromkeys(source.fields.columns.intersection(names))
    # A short last row may have been cut off, unless rows leave their empty cells out or a gap sets it apart as a note.
    short_row, may_be_cut = None, True
    for line, cells in rows:
        if len(cells) > len(names) and "".join(cells[len(names) :]).strip():
            cause = f"has {len(cells)} cells in a row under a header of {len(names)}"
            raise source.error(cause, f"Put quotes around cells that hold {separator!r}", line)
        record = _filled_cells(names, cells)
        if not record or cells == header:
            may_be_cut = may_be_cut and bool(record)
            continue
        short_row = (line, cells) if may_be_cut and not short_row and len(cells) < len(names) else None
        may_be_cut = len(cells) >= len(names)
        if len(cells) == 1 < len(names):
            lone_cell_line = lone_cell_line or line
            continue
        # Below the last row, a line of plain text is a footnote. Among the rows, it is a broken cell.
        if lone_cell_line:
            raise source.error("has a line that is not a row", "Quote cells that hold line breaks", lone_cell_line)
        yield line, blanks | record if blanks else record
        last = line, cells[0]
    if short_row:
        _refuse_if_cut(source, *short_row)
    return last


def _refuse_if_cut(source: Source, line: int, cells: list[str]) -> None:
    """A closing note has several words, and a whole row has its line end."""
    with source.text() as stream:
        is_ended = deque(_lines(source, stream), maxlen=1)[0].endswith("\n")
    if not is_ended or (len(cells) == 1 and len(cells[0].split()) == 1):
        cause = f"ends in a row that is cut off after {quote(cells[-1])}"
        raise source.error(cause, "Write the file again; if that line is a note, put an empty line before it", line)


def _column_names(source: Source, header: list[str], line: int) -> list[str]:
    names = [name.strip() for name in header]
    for name, uses in Counter(field_name(name) for name in names if name).items():
        if uses > 1:
            raise source.error(f"has two columns named `{name}`", "Rename or remove one", line)
    return names


def _filled_cells(names: list[str], cells: list[str]) -> Record:
    record = {}
    for name, cell in zip(names, cells, strict=False):
        if name and cell and not cell.isspace():
            is_guarded_formula = cell[0] == "'" and cell.startswith(FORMULA_STARTS, 1)
            record[name] = cell[1:] if is_guarded_formula else cell
    return record


def _lines(source: Source, stream: IO[str]) -> Iterator[str]:
    return map(source.bounded, iter(partial(stream.readline, MAX_RECORD_CHARS + 1), ""))


def _never_quotes(source: Source, skipped: int) -> bool:
    """Spreadsheets quote the cells of a TSV file; scripts only join them, so a quote there is part of the text.

    It is a script's if every line is a whole row, and quotes would be invalid or would join two of them.
    """
    with source.text() as stream, suppress(csv.Error):
        reader = csv.reader(islice(_lines(source, stream), skipped, None), delimiter="\t", strict=True)
        if sum(1 for _ in reader) == reader.line_num:
            return False
    with source.text() as stream:
        header, *rows = (line.count("\t") for line in islice(_lines(source, stream), skipped, None) if line.strip())
    # A header may end in a comment, and so have a cell more than its rows.
    return set(rows) <= {header} or (len(rows) > 2 and set(rows) == {header - 1})


def _find_header(top: list[str], known: Collection[str]) -> tuple[str, int]:
    """The separator and line that give the most known column names, and then the most columns."""

    def fit(candidate: tuple[str, int]) -> tuple[int, int]:
        separator, index = candidate
        with suppress(csv.Error):
            cells = next(csv.reader([top[index]], delimiter=separator, skipinitialspace=True), [])
            names = {field_name(cell) for cell in cells} - {""}
            return sum(name in known for name in names), len(names)
        return 0, 0

    return max(((separator, index) for index in range(len(top)) for separator in _SEPARATORS), key=fit)
