"""The one way out: a result is redacted here, and then written in a format.

A result's view is the module of `report/views/` that is named after its kind. It has a function `document(result)`,
from which text, Markdown and HTML are made. It may have `FORMATS`, with a function for each format that it writes in
its own way. Views and renderers only ever see what has been redacted.
"""

from collections.abc import Callable, Iterable
from importlib import import_module
from types import ModuleType
from typing import TypeVar

from evalgate.files.write import to_json, to_jsonl
from evalgate.model.redaction import redacted
from evalgate.model.result import Result
from evalgate.redact import Redactor
from evalgate.report.document import Document

AnyResult = TypeVar("AnyResult", bound=Result)
Content = bytes | Iterable[bytes]


def view_of(result: Result) -> ModuleType:
    return import_module(f"evalgate.report.views.{result.kind}")


def render(
    result: AnyResult,
    format: str,
    redactor: Redactor,
    *,
    document: Callable[[AnyResult], Document] | None = None,
    colour: bool = False,
    limit: int | None = None,
) -> Content:
    """`document` takes the place of the view's own. `limit` is the most bytes of Markdown."""
    safe = redacted(result, redactor)
    view = view_of(safe)
    own_formats: dict[str, Callable[[AnyResult], Content]] = getattr(view, "FORMATS", {})
    if format in own_formats:
        return own_formats[format](safe)
    if format == "json":
        return to_json(safe)
    if format == "jsonl":
        return to_jsonl([safe])
    return render_document((document or view.document)(safe), format, colour=colour, limit=limit).encode()


def render_document(document: Document, format: str, *, colour: bool = False, limit: int | None = None) -> str:
    """Text, Markdown or HTML. The last two are imported late, since text needs no jinja2."""
    if format == "markdown":
        from evalgate.report.markdown import render_markdown

        return render_markdown(document, limit)
    if format == "html":
        from evalgate.report.html import render_html

        return render_html(document)
    from evalgate.report.terminal import render_text

    return render_text(document, colour)


def joined(content: Content) -> bytes:
    return content if isinstance(content, bytes) else b"".join(content)
