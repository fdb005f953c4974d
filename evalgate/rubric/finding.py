"""What lint reports."""

from typing import Literal

import msgspec

Severity = Literal["info", "warning", "error"]
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "error")


class Finding(msgspec.Struct, kw_only=True):
    """The fields are in alphabetical order, as EvalKit writes its own."""

    criterion_id: str | None = None
    file: str
    item_id: str | None = None
    line: int | None = None
    message: str
    rationale: str
    row_number: int | None = None
    rule_id: str
    severity: Severity
    suggested_fix: str
    # The offending words, as they stand in the file.
    words: str = ""

    @property
    def place(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"
