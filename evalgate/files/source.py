"""Where input comes from: a path, standard input, bytes from git, or rows in memory."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from typing import IO, Any

from evalgate.errors import EvalgateError

MAX_RECORD_CHARS = 256 << 20
# A packed file may always grow to the first limit, and past it by the ratio that real text reaches.
MAX_UNPACKED_BYTES = 1 << 30
MAX_UNPACK_RATIO = 100
_SMALL_FILE_BYTES = 4 << 20

Record = dict[str, Any]
ABSENT: Any = object()
# As a path in `--map`: the field is not read, whatever the file has under its name.
NOWHERE = "-"


def dig(value: Any, path: str) -> Any:
    """The value at a dotted path, or ABSENT. Keys may hold dots themselves; numbers index lists."""
    if isinstance(value, list):
        index, _, rest = path.partition(".")
        if not index.removeprefix("-").isdecimal() or not -len(value) <= int(index) < len(value):
            return ABSENT
        return dig(value[int(index)], rest) if rest else value[int(index)]
    if not isinstance(value, dict):
        return ABSENT
    if path in value:
        return value[path]
    for end, char in enumerate(path):
        if char == "." and path[:end] in value:
            inner = dig(value[path[:end]], path[end + 1 :])
            if inner is not ABSENT:
                return inner
    return ABSENT


def _column(records: list[Record], path: str) -> Any:
    column = [dig(record, path) for record in records]
    if all(value is ABSENT for value in column):
        return ABSENT
    return [None if value is ABSENT else value for value in column]


def _joined_column(field: str, paths: list[str], records: list[Record]) -> Any:
    columns = {path: _column(records, path) for path in paths}
    if any(column is ABSENT for column in columns.values()):
        return ABSENT
    by_record = zip(*columns.values(), strict=True)
    if field == "criteria":
        return [dict(zip(columns, values, strict=True)) for values in by_record]
    return ["/".join("" if value is None else str(value) for value in values) for values in by_record]


def _is_one_value(value: Any) -> bool:
    """As opposed to several, which a table holds as JSON text."""
    return not isinstance(value, dict | list) and not str(value).startswith(("{", "["))


class FieldMap:
    """`--map FIELD=PATH` and `--scale`. It remembers which paths it found, so that a typo cannot pass unnoticed."""

    def __init__(
        self,
        paths: Mapping[str, str] | None = None,
        parent: "FieldMap | None" = None,
        scale: tuple[float, float] | None = None,
    ) -> None:
        """A suite's own mapping has the command line's as its parent, which wins and is told what was found."""
        self._own = set(paths or ())
        self.paths: dict[str, str] = {**(paths or {}), **(parent.paths if parent else {})}
        self.found: set[str] = parent.found if parent else set()
        self.scale: tuple[float, float] | None = (parent.scale if parent else None) or scale

    @property
    def columns(self) -> set[str]:
        """What the paths could be called in a table's header."""
        return {name for path in self.paths.values() for name in (path, *path.split("+"))}

    def leaves_out(self, field: str) -> bool:
        return self.paths.get(field) == NOWHERE

    def column(self, field: str, records: list[Record]) -> Any:
        """A mapped field's value in each record; or ABSENT if none has its path, which is then meant for another file.

        Several paths joined by `+` give `criteria` by name, and any other field as one text.
        """
        path = self.paths[field]
        if path == NOWHERE:
            return [None] * len(records)
        whole = _column(records, path)
        if whole is not ABSENT:
            is_one_criterion = field == "criteria" and all(_is_one_value(value) for value in whole)
            return [{path: value} for value in whole] if is_one_criterion else whole
        return _joined_column(field, path.split("+"), records)

    def found_columns(self, fields: Iterable[str], records: list[Record]) -> dict[str, list[Any]]:
        """The column of each of these fields whose path the records have. Those fields then count as found."""
        columns = {}
        for field in fields:
            column = self.column(field, records)
            if column is not ABSENT:
                columns[field] = column
        self.found.update(columns)
        return columns

    def apply(self, records: list[Record]) -> list[Record]:
        """The records with each mapped field set."""
        for field, column in self.found_columns(self.paths, records).items():
            records = [{**record, field: value} for record, value in zip(records, column, strict=True)]
        return records

    def require_all_found(self) -> None:
        for field in sorted(self._own - self.found):
            cause = f"no input has a field `{self.paths[field]}` to read as `{field}`"
            raise EvalgateError(cause, "Check the path in the mapping; separate its levels with dots")


class Source:
    """A named input that can be opened any number of times."""

    def __init__(
        self,
        name: str,
        opener: Callable[[], IO[bytes]] = io.BytesIO,
        fields: FieldMap | None = None,
        records: list[Record] | None = None,
    ) -> None:
        self.name, self.fields, self.records = name, fields or FieldMap(), records
        self._opener = opener
        # In a rerun, rows with one id are trials of that case, even if they are not numbered.
        self.allows_repeats = False
        # A reading that `files.records.first_batch` began, for the next reader to go on with.
        self.begun: Iterator[Any] | None = None

    @classmethod
    def of(cls, given: "Input", fields: FieldMap | None = None) -> "Source":
        if isinstance(given, Source):
            return given
        if not isinstance(given, str | os.PathLike):
            return cls("<rows>", fields=fields, records=list(given))
        path = os.fspath(given)
        if path == "-":
            return cls("<stdin>", _spool(sys.stdin.buffer), fields)
        if os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path):
            with open(path, "rb") as pipe:
                return cls(path, _spool(pipe), fields)
        return cls(path, _FileOpener(path), fields)

    @classmethod
    def of_bytes(cls, name: str, content: bytes, fields: FieldMap | None = None) -> "Source":
        return cls(name, partial(io.BytesIO, content), fields)

    def mapped_by(self, fields: FieldMap | None) -> "Source":
        """The same input under another `--map`."""
        source = Source(self.name, self._opener, fields, self.records)
        source.begun, self.begun = self.begun, None
        return source

    def unmapped(self) -> "Source":
        """The same input without `--map`, for a file in one of evalgate's own formats."""
        return self.mapped_by(None)

    @property
    def suffix(self) -> str:
        """The lower-case ending that names the format, without `.gz`."""
        return os.path.splitext(self.name.lower().removesuffix(".gz"))[1]

    def error(self, cause: str, remedy: str, line: int | None = None) -> EvalgateError:
        return EvalgateError(cause, remedy, self.name, line)

    @contextmanager
    def binary(self) -> Iterator[io.BufferedReader]:
        """The content, with gzip undone."""
        try:
            stored: Any = self._opener()
        except OSError as error:
            raise self.error(f"cannot be read ({error.strerror})", "Check the path") from None
        with io.BufferedReader(stored) as stream:
            yield io.BufferedReader(_Gunzip(self, stream)) if stream.peek(2)[:2] == b"\x1f\x8b" else stream

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """The content as text with `\\n` line ends. Parsing too deep a nesting inside the block is refused here."""
        with self.binary() as stream:
            try:
                yield io.TextIOWrapper(stream, encoding=json.detect_encoding(stream.peek(4)[:4]))
            except UnicodeError:
                raise self.error(
                    "is not UTF-8 or UTF-16 text",
                    "Save it as UTF-8 (in Excel, as `CSV UTF-8`)",
                    self._first_undecodable_line(),
                ) from None
            except RecursionError:
                raise self.error("is nested too deeply", "Keep nesting within 100 levels") from None

    @cached_property
    def head(self) -> bytes:
        """The first bytes, for recognising a format."""
        with self.binary() as stream:
            return stream.read(4096)

    @property
    def opening(self) -> str:
        """`head` as text, from the first character that is not a space."""
        return self.head.decode(json.detect_encoding(self.head), errors="replace").lstrip()

    def same_content(self, other: "Source") -> bool:
        if self is other or self.records is not None or other.records is not None:
            return self is other
        with self.binary() as one, other.binary() as two:
            while (chunk := one.read(1 << 20)) == two.read(1 << 20):
                if not chunk:
                    return True
        return False

    def read_bytes(self) -> bytes:
        with self.binary() as stream:
            return stream.read()

    def read_text(self) -> str:
        with self.text() as stream:
            return self.bounded(stream.read(MAX_RECORD_CHARS + 1))

    def encode_alike(self, text: str) -> bytes:
        """New content for this file, with the line ends that it has."""
        return (text.replace("\n", "\r\n") if b"\r\n" in self.head else text).encode()

    def bounded(self, text: str, line: int | None = None) -> str:
        if len(text) > MAX_RECORD_CHARS:
            cause = f"has a line or document of more than {MAX_RECORD_CHARS >> 20} MiB"
            raise self.error(cause, "Split it, or write one record a line", line)
        return text

    def _first_undecodable_line(self) -> int | None:
        with self.binary() as stream:
            lines = io.TextIOWrapper(stream, encoding="utf-8", errors="replace")
            pieces = iter(partial(lines.readline, MAX_RECORD_CHARS), "")
            return next((number for number, line in enumerate(pieces, 1) if "\ufffd" in line), None)


Input = str | os.PathLike[str] | Source | Iterable[Record]


def unpacked_limit(packed_bytes: int) -> int:
    return max(MAX_UNPACKED_BYTES, MAX_UNPACK_RATIO * packed_bytes)


class _FileOpener:
    """Opens a path. A small file is opened once, however often it is read; a large one is streamed each time."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __call__(self) -> IO[bytes]:
        if os.path.getsize(self.path) > _SMALL_FILE_BYTES:
            return open(self.path, "rb")
        return io.BytesIO(_content(self))


@lru_cache(maxsize=16)
def _content(opener: _FileOpener) -> bytes:
    with open(opener.path, "rb") as file:
        return file.read()


class _Gunzip(io.RawIOBase):
    def __init__(self, source: Source, packed: io.BufferedReader) -> None:
        import gzip

        self._source, self._limit = source, unpacked_limit(packed.seek(0, os.SEEK_END))
        packed.seek(0)
        self._unpacked = gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        import zlib

        try:
            size = self._unpacked.readinto(buffer)
        except (OSError, EOFError, zlib.error) as error:
            raise self._source.error(f"is a damaged gzip file ({error})", "Write or download it again") from None
        if self._unpacked.tell() > self._limit:
            raise self._source.error(f"unpacks to more than {self._limit >> 20:,} MiB", "Unpack it first, or split it")
        return size


def _spool(pipe: IO[bytes]) -> Callable[[], IO[bytes]]:
    """A pipe can be read only once, and recognising a format takes a look ahead."""
    import shutil
    import tempfile

    folder = tempfile.TemporaryDirectory(prefix="evalgate-")
    with open(os.path.join(folder.name, "input"), "wb") as copy:
        shutil.copyfileobj(pipe, copy)
    return lambda: open(os.path.join(folder.name, "input"), "rb")
