"""A whole document as a model: one of evalgate's own formats, or another tool's file."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from evalgate.files.source import Source
from evalgate.text import quote
from evalgate.validation import dotted, first_problem

Document = TypeVar("Document", bound=BaseModel)


def to_model(
    source: Source, document: Any, model: type[Document], *, line: int | None = None, remedy: str | None = None
) -> Document:
    """Validate a parsed document. Pass `remedy` for a file that a program wrote, which nobody should mend by hand."""
    try:
        return model.model_validate(document)
    except ValidationError as error:
        problem = first_problem(error)
    place = f"at {quote(dotted(problem.path))}, " if len(problem.path) > 1 else ""
    raise source.error(place + problem.cause, remedy or problem.remedy, line)


def require_format(source: Source, written: Any, known: str, line: int | None = None) -> None:
    """Refuse a stored file in a version of its format that this release does not know."""
    if written != known:
        raise source.error(f"is in the newer format {quote(written)}", "Upgrade evalgate", line)
