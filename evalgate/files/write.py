"""Bytes for JSON, JSON Lines and CSV, and the one way to put them in a file."""

import errno
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, BinaryIO

from evalgate.errors import EvalgateError
from evalgate.files.locks import new_draft

if TYPE_CHECKING:
    import msgspec

    from evalgate.validation import Model

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@cache
def _encoder(sort_keys: bool = False) -> "msgspec.json.Encoder":
    # Ids and fingerprints hash these bytes, so one library has to write them, numbers included, in every release.
    import msgspec

    def in_field_order(model: "Model") -> msgspec.Raw:
        fields = model.written_fields().items()
        members = [b'"%s":%s' % (name.encode(), canonical(value)) for name, value in fields]
        return msgspec.Raw(b"{%s}" % b",".join(members))

    if sort_keys:
        return msgspec.json.Encoder(enc_hook=in_field_order, order="deterministic")
    return msgspec.json.Encoder(enc_hook=lambda model: model.model_dump())


def to_json(value: Any, *, sort_keys: bool = False) -> bytes:
    """Indented JSON. Models keep the order of their fields; `sort_keys` orders the keys of plain objects."""
    return indented(_encoder(sort_keys).encode(value))


def indented(compact_json: bytes) -> bytes:
    import msgspec

    return msgspec.json.format(compact_json, indent=2) + b"\n"


def to_jsonl(values: Iterable[Any], *, sort_keys: bool = False) -> bytes:
    return _encoder(sort_keys).encode_lines(values)


def pre_encoded(value: Any) -> "msgspec.Raw":
    """A value that `to_json` and `to_jsonl` can write many times for the cost of once."""
    import msgspec

    return msgspec.Raw(_encoder().encode(value))


def canonical(value: Any) -> bytes:
    """Compact JSON that does not depend on the order of keys."""
    return _encoder(True).encode(value)


def digest(value: Any, length: int = 12) -> str:
    import hashlib

    return hashlib.sha256(canonical(value)).hexdigest()[:length]


def to_csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> bytes:
    """CSV in which no cell is a spreadsheet formula: such text gets a leading `'`, which the reader takes off."""
    import csv

    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return out.getvalue().encode()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return "'" + value if value.lstrip(" ").startswith(FORMULA_STARTS) else value
    return _encoder().encode(value).decode() if isinstance(value, list | tuple | dict) else value


def write_file(path: str | os.PathLike[str], content: bytes | Iterable[bytes]) -> None:
    """Replace the file whole or not at all. A name that ends in `.gz` is compressed."""
    name = os.fspath(path)
    chunks = [content] if isinstance(content, bytes) else content
    if name.lower().endswith(".gz"):
        import gzip

        chunks = [gzip.compress(b"".join(chunks), compresslevel=6, mtime=0)]
    try:
        if os.path.exists(name) and not os.path.isfile(name):
            with open(name, "wb") as device:
                device.writelines(chunks)
        else:
            _replace(os.path.realpath(name), chunks)
    except OSError as error:
        raise EvalgateError(f"cannot be written ({error.strerror})", "Check the path and free space", name) from None


def _replace(target: str, chunks: Iterable[bytes]) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with new_draft(target) as draft:
        with open(draft, "wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            os.chmod(draft, os.stat(target).st_mode)
        os.replace(draft, target)


def write_stream(stream: BinaryIO, content: bytes) -> None:
    """All of it, or an error. An unbuffered stream may take a part and say nothing."""
    rest = memoryview(content)
    while rest:
        written = stream.write(rest)
        if not written:
            raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
        rest = rest[written:]
    stream.flush()
