"""JSON and JSON Lines, streamed, with the line on which each value starts."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import IO, Any

import msgspec

from evalgate.errors import EvalgateError
from evalgate.files.source import MAX_RECORD_CHARS, Source

_CHUNK_CHARS = 1 << 17
_NOT_SPACE = re.compile(r"[^ \t\n\r\ufeff]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_DECODER = msgspec.json.Decoder()


class Located(dict[str, Any]):
    """An object that knows the line on which it starts."""

    line = 0


def is_json_lines(source: Source) -> bool:
    """Whether the first line is a whole object, or is meant to be."""
    first, newline, _ = source.opening.replace("\r", "\n").partition("\n")
    return first.startswith("{") and (not newline or first.rstrip().endswith("}"))


def json_lines(source: Source) -> Iterator[tuple[Sequence[int], list[Any]]]:
    with source.text() as stream:
        first = 1
        while chunk := stream.read(_CHUNK_CHARS):
            breaks = chunk.count("\n")
            rest = source.bounded(stream.readline(MAX_RECORD_CHARS + 1), first + breaks)
            numbers = range(first, first + breaks + bool(rest or not chunk.endswith("\n")))
            chunk += rest
            first = numbers.stop
            try:
                values = _DECODER.decode_lines(chunk)
            except msgspec.DecodeError:
                values = []
            if len(values) == len(numbers):
                yield numbers, values
            elif not chunk.isspace():
                pairs = zip(numbers, chunk.split("\n"), strict=False)
                kept = [(number, text) for number, line in pairs if (text := line.strip(" \t\ufeff"))]
                yield [number for number, _ in kept], [_parse_line(source, *line) for line in kept]


def _parse_line(source: Source, number: int, line: str) -> Any:
    """The standard parser also takes the NaN that Python writes, and says where a mistake is."""
    try:
        return _encodable(json.loads(line), line)
    except ValueError as error:
        raise _malformed(source, error, number) from None


def json_values(source: Source, located: bool = False) -> Iterator[tuple[int, Any]]:
    """Each top-level value, however it is laid out; a top-level array gives its members, one in memory at a time."""
    with source.text() as stream:
        cursor = _Cursor(source, stream, located)
        while char := cursor.next_char():
            if char != "[":
                yield cursor.line, cursor.value()
                continue
            cursor.advance(1)
            while cursor.next_char() != "]":
                yield cursor.line, cursor.value()
                if cursor.next_char() == ",":
                    cursor.advance(1)
                elif cursor.next_char() != "]":
                    cause = "is not valid JSON (expected `,` or `]`)"
                    raise source.error(cause, "Fix the syntax, or write the file again if it was cut off", cursor.line)
            cursor.advance(1)


class _Cursor:
    def __init__(self, source: Source, stream: IO[str], located: bool) -> None:
        self.source, self.stream, self.line, self.at = source, stream, 1, 0
        self.text = source.bounded(stream.read(MAX_RECORD_CHARS + 1)) if located else ""
        self.decoder = _locating_decoder(self.text) if located else json.JSONDecoder()

    def advance(self, chars: int) -> None:
        self.line += self.text.count("\n", self.at, self.at + chars)
        self.at += chars

    def next_char(self) -> str:
        while not (found := _NOT_SPACE.search(self.text, self.at)):
            self.advance(len(self.text) - self.at)
            if not self._read_more():
                return ""
        self.advance(found.start() - self.at)
        return found[0]

    def value(self) -> Any:
        while True:
            try:
                value, end = self.decoder.raw_decode(self.text, self.at)
            except ValueError as error:
                position = getattr(error, "pos", self.at)
                # Only a mistake on the last line read so far can be a value that continues in the next chunk.
                if self.text.find("\n", position) < 0 and self._read_more():
                    continue
                raise _malformed(self.source, error, self.line + self.text.count("\n", self.at, position)) from None
            value = _encodable(value, self.text[self.at : end])
            self.advance(end - self.at)
            return value

    def _read_more(self) -> bool:
        # Growing by a multiple keeps the parsing that is repeated for a large value to a fraction.
        held = len(self.source.bounded(self.text[self.at :], self.line))
        more = self.stream.read(min(max(8 * _CHUNK_CHARS, 7 * held), MAX_RECORD_CHARS + 1 - held))
        if more:
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)


def _locating_decoder(text: str) -> json.JSONDecoder:
    breaks = [found.start() for found in re.finditer("\n", text)]

    def parse_object(place: tuple[str, int], *rest: Any) -> tuple[Located, int]:
        fields, end = json.decoder.JSONObject(place, *rest)  # type: ignore[attr-defined]
        located = Located(fields)
        located.line = bisect_left(breaks, place[1]) + 1
        return located, end

    decoder: Any = json.JSONDecoder()
    decoder.parse_object = parse_object
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return decoder  # type: ignore[no-any-return]


def _encodable(value: Any, text: str) -> Any:
    """JavaScript tools cut strings inside an emoji, and the half that is left cannot be written as UTF-8."""
    if _SURROGATE_ESCAPE.search(text):
        written = json.dumps(value, ensure_ascii=False)
        if (repaired := written.encode(errors="replace").decode()) != written:
            return json.loads(repaired)
    return value


def _malformed(source: Source, error: ValueError, line: int) -> EvalgateError:
    detail = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else "a number is too long"
    cause = f"is not valid JSON ({detail[0].lower()}{detail[1:]})"
    return source.error(cause, "Fix the syntax, or write the file again if it was cut off", line)
