"""Items and corpus documents as ids with their text."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import msgspec

from evalgate.files.source import Input, Source
from evalgate.files.struct_rows import Id, read_numbered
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
        prompt="question problem query messages conversations content document body",
        response="completion output answer",
    )

    item_id: Id | None = None
    prompt: Any = None
    instruction: Any = None
    input: Any = None
    text: Any = None
    response: Any = None

    def as_item(self) -> str:
        """An instruction and its input are two halves of one prompt."""
        if self.instruction is None and self.input is None:
            return flatten(self.prompt) or flatten(self.text)
        return flatten(self.prompt) or flatten([self.instruction, self.input]) or flatten(self.text)

    def in_corpus(self) -> list[str]:
        """An item may have leaked into any field, or into one message of a chat."""
        parts = [self.prompt, self.instruction, self.input, self.text, self.response]
        parts += [turn for part in parts if isinstance(part, list) for turn in part if isinstance(turn, dict)]
        return list(dict.fromkeys([self.as_item(), *filter(None, map(flatten, filter(None, parts)))]))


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


def read_items(source: Source) -> list[Text]:
    """A plain text file has an item on each line."""
    if source.suffix in _PLAIN_SUFFIXES:
        items = _lines(source.read_text(), "line ")
    else:
        items = [Text(row.item_id or f"line {line}", row.as_item()) for line, row in read_numbered(source, _Row)]
    _require_text(source, sum(bool(item.text) for item in items), len(items))
    return items


def read_corpus(source: Source) -> Iterator[list[Text]]:
    """The texts of each row or line. The last line also brings the whole file, in case the lines are wrapped."""
    filled = rows = 0
    if source.suffix in _PLAIN_SUFFIXES:
        lines = _lines(whole := source.read_text(), f"{source.name}:")
        _require_text(source, len(lines), len(lines))
        yield from ([line] for line in lines[:-1])
        yield [lines[-1], Text(source.name, whole, True)]
        return
    for line, row in read_numbered(source, _Row):
        texts = row.in_corpus()
        filled, rows = filled + bool(texts[0]), rows + 1
        yield [Text(row.item_id or f"{source.name}:{line}", text) for text in texts]
    _require_text(source, filled, rows)


def _lines(whole: str, prefix: str) -> list[Text]:
    return [Text(f"{prefix}{line}", text) for line, text in enumerate(whole.split("\n"), 1) if text.strip()]


def _require_text(source: Source, filled: int, rows: int) -> None:
    """Rows whose text is in a field that we do not know must not pass for clean ones."""
    if not filled or 2 * filled < rows:
        share = f"only {filled:,} of {rows:,} rows" if filled else "no row"
        remedy = "Name the field that holds it with `--map prompt=FIELD`"
        raise source.error(f"has {share} with a `prompt` or `text`", remedy)


def flatten(value: Any) -> str:
    """The text of any JSON value. Of chat messages, only what was said counts, without the system's instructions."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        said = [value[key] for key in _MESSAGE_KEYS if key in value] or [value[key] for key in sorted(value)]
        return "" if value.get("role") in ("system", "developer") else flatten(said)
    if isinstance(value, list):
        return "\n".join(filter(None, map(flatten, value)))
    return "" if value is None else str(value)
