"""Items and corpus documents as ids with their text."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

from evalgate.files.rows import read_numbered
from evalgate.files.source import Input, Source
from evalgate.model.label import ITEM_NAMES
from evalgate.validation import Id, RowModel

_PLAIN_SUFFIXES = (".txt", ".md", ".rst")
_PROMPT_NAMES = ("question", "problem", "query", "messages", "conversations", "content", "document", "body")
_MESSAGE_KEYS = ("content", "text", "value", "messages")


class Text(NamedTuple):
    """`file` is that of a reference text. An item has none."""

    id: str
    text: str
    file: str | None = None
    is_whole_file: bool = False


class _Row(RowModel):
    ALIASES: ClassVar[dict[str, str]] = {
        **dict.fromkeys((*ITEM_NAMES, "doc_id", "prompt_id"), "item_id"),
        **dict.fromkeys(_PROMPT_NAMES, "prompt"),
        **dict.fromkeys(("completion", "output", "answer"), "response"),
    }

    item_id: Id | None = None
    prompt: Any = None
    instruction: Any = None
    input: Any = None
    text: Any = None
    response: Any = None

    def item_text(self) -> str:
        """The prompt, or else the instruction with its input, or else the text."""
        text = flatten(self.prompt)
        if not text and (self.instruction is not None or self.input is not None):
            text = flatten([self.instruction, self.input])
        return text or flatten(self.text)

    def reference_texts(self) -> list[str]:
        """The item's text, and then each field and each message alone, since an item may have leaked into any."""
        fields = [value for value in (self.prompt, self.instruction, self.input, self.text, self.response) if value]
        messages = []
        for value in fields:
            if isinstance(value, list):
                messages += [member for member in value if isinstance(member, dict)]
        parts = filter(None, map(flatten, fields + messages))
        return list(dict.fromkeys([self.item_text(), *parts]))


def read_items(source: Source) -> list[Text]:
    """An item for each row, or for each line of a plain text file."""
    if source.suffix in _PLAIN_SUFFIXES:
        items = [Text(f"line {line}", text) for line, text in _filled_lines(source.read_text())]
    else:
        items = [Text(row.item_id or f"line {line}", row.item_text()) for line, row in read_numbered(source, _Row)]
    _require_text(source, sum(bool(item.text) for item in items), len(items))
    return items


def read_references(references: Sequence[Input]) -> Iterator[list[Text]]:
    """The texts of each row or line of the files, and of those below the folders that are not hidden."""
    for source in map(Source.of, references):
        if os.path.isdir(source.name):
            yield from read_references(_sources_in(source))
        elif source.suffix in _PLAIN_SUFFIXES:
            yield from _plain_references(source)
        else:
            yield from _row_references(source)


def _sources_in(folder: Source) -> list[Source]:
    names = sorted(name for name in os.listdir(folder.name) if not name.startswith("."))
    if not names:
        raise folder.error("is an empty folder", "Check the path")
    return [Source.of(os.path.join(folder.name, name), folder.fields) for name in names]


def _plain_references(source: Source) -> list[list[Text]]:
    """The last line also brings the whole file, in case the lines are wrapped."""
    whole = source.read_text()
    lines = [[Text(f"{source.name}:{line}", text, source.name)] for line, text in _filled_lines(whole)]
    _require_text(source, len(lines), len(lines))
    lines[-1].append(Text(source.name, whole, source.name, is_whole_file=True))
    return lines


def _row_references(source: Source) -> Iterator[list[Text]]:
    rows = rows_with_text = 0
    for line, row in read_numbered(source, _Row):
        texts = row.reference_texts()
        rows += 1
        rows_with_text += bool(texts[0])
        yield [Text(row.item_id or f"{source.name}:{line}", text, source.name) for text in texts]
    _require_text(source, rows_with_text, rows)


def _filled_lines(whole: str) -> list[tuple[int, str]]:
    return [(line, text) for line, text in enumerate(whole.split("\n"), 1) if text.strip()]


def _require_text(source: Source, rows_with_text: int, rows: int) -> None:
    """Rows whose text is in a field that we do not know must not pass for clean ones."""
    if not rows_with_text or 2 * rows_with_text < rows:
        share = f"only {rows_with_text:,} of {rows:,} rows" if rows_with_text else "no row"
        remedy = "Name the field that holds it with `--map prompt=FIELD`"
        raise source.error(f"has {share} with a `prompt` or `text`", remedy)


def flatten(value: Any) -> str:
    """The text of any JSON value. Of chat messages, only what was said counts, without the system's instructions."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join(filter(None, map(flatten, value)))
    if not isinstance(value, dict):
        return str(value)
    if value.get("role") in ("system", "developer"):
        return ""
    keys = [key for key in _MESSAGE_KEYS if key in value] or sorted(value)
    return flatten([value[key] for key in keys])
