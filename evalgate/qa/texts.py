"""Items and corpus documents as ids with their text."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import msgspec

from evalgate.files.rows import Id, read_rows
from evalgate.files.source import Input, Source
from evalgate.qa.labels import ITEM_NAMES, aliases

_PLAIN_SUFFIXES = (".txt", ".md", ".rst")
_MESSAGE_KEYS = ("content", "text", "value", "messages")


class Text(NamedTuple):
    id: str
    text: str
    is_whole_file: bool = False


class _Row(msgspec.Struct, gc=False):
    ALIASES: ClassVar[dict[str, str]] = aliases(
        item_id=f"{ITEM_NAMES} doc_id prompt_id",
        prompt="question input instruction problem query messages conversations content document body",
    )

    item_id: Id | None = None
    prompt: Any = None
    text: Any = None


def files_in(references: Sequence[Input]) -> Iterator[Source]:
    """The inputs, with each folder replaced by the files below it that are not hidden."""
    for source in map(Source.of, references):
        if os.path.isdir(source.name):
            names = sorted(name for name in os.listdir(source.name) if not name.startswith("."))
            if not names:
                raise source.error("is an empty folder", "Check the path")
            yield from files_in([Source.of(os.path.join(source.name, name), source.fields) for name in names])
        else:
            yield source


def read_texts(source: Source, in_corpus: bool = False) -> Iterator[Text]:
    """A plain text file gives each line and, in a corpus, its whole text too, in case its lines are wrapped."""
    prefix, any_text = f"{source.name}:" if in_corpus else "line ", False
    if source.suffix in _PLAIN_SUFFIXES:
        whole = source.read_text()
        any_text = bool(whole.strip())
        yield from (Text(f"{prefix}{line}", text) for line, text in enumerate(whole.split("\n"), 1) if text.strip())
        if in_corpus:
            yield Text(source.name, whole, True)
    else:
        for lines, rows in read_rows(source, _Row):
            for line, row in zip(lines, rows, strict=True):
                # A row in a corpus may hold an item in either field.
                both = in_corpus and row.prompt is not None and row.text is not None and row.text != row.prompt
                for value in (row.prompt, row.text) if both else (row.text if row.prompt is None else row.prompt,):
                    text = value if isinstance(value, str) else flatten(value)
                    any_text = any_text or bool(text)
                    yield Text(row.item_id or f"{prefix}{line}", text)
    if not any_text:
        raise source.error(
            "has no row with a `prompt` or `text`", "Name the field that holds it with `--map prompt=FIELD`"
        )


def flatten(value: Any) -> str:
    """The text of any JSON value. Of chat messages, only what was said counts, without the system's instructions."""
    if isinstance(value, dict):
        said = [value[key] for key in _MESSAGE_KEYS if key in value] or [value[key] for key in sorted(value)]
        return "" if value.get("role") in ("system", "developer") else flatten(said)
    if isinstance(value, list):
        return "\n".join(filter(None, map(flatten, value)))
    return "" if value is None else str(value)
