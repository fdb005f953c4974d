"""What lint reports."""

import os
from typing import Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from evalgate.model.result import OwnText
from evalgate.validation import Model

Severity = Literal["info", "warning", "error"]
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "error")


class Finding(Model):
    """The fields are in alphabetical order, as EvalKit writes its own."""

    criterion_id: str | None = None
    # Only for the `issues` of `lint --schema-only`.
    field: SkipJsonSchema[str] = Field(default="", exclude=True, repr=False)
    file: str
    item_id: str | None = None
    line: int | None = None
    message: str
    rationale: OwnText
    row_number: int | None = None
    rule_id: OwnText
    severity: Severity
    suggested_fix: str
    # The offending words, as they stand in the file.
    words: str = ""

    @property
    def place(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"

    def path_from(self, root: str) -> str:
        """The file's path from a folder, with forward slashes."""
        return os.path.relpath(self.file, root).replace(os.sep, "/")
