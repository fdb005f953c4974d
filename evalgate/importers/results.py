"""Any result file as the rows of a run."""

from evalgate.files.rows import read_rows
from evalgate.files.source import Input
from evalgate.run import Row


def read_run(given: Input) -> list[Row]:
    return [row for _, rows in read_rows(given, Row) for row in rows]
