"""What lint reports."""

from typing import Literal

from evalgate.model.result import OwnText
from evalgate.validation import Model

Severity = Literal["info", "warning", "error"]
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "error")


class Finding(Model):
    """The fields are in alphabetical order, as EvalKit writes its own."""

    criterion_id: str | None = None
    file: str
    item_id: str | None = None
    line: int | None = None
    message: str
    rationale: str
    row_number: int | None = None
    rule_id: OwnText
    severity: Severity
    suggested_fix: str
    # The offending words, as they stand in the file.
    words: str = ""

    @property
    def place(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"
