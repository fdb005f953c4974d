"""A ZIP of JSON documents, such as an Inspect log, unpacked within the size limits."""

import copy
import os
import struct
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from evalgate.files.records import read_document
from evalgate.files.source import MAX_RECORD_CHARS, Record, Source, unpacked_limit
from evalgate.text import quote

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZSTANDARD = 93
_DAMAGE = (zipfile.BadZipFile, zstd.ZstdError, zlib.error, struct.error, EOFError, OSError, ValueError)


class Archive:
    def __init__(self, source: Source, packed: zipfile.ZipFile, packed_bytes: int) -> None:
        self._source, self._packed = source, packed
        # Of two members with one name, the later replaces the earlier.
        self.names = {member.filename: member for member in packed.infolist()}
        self._unpacked_bytes = sum(member.file_size for member in self.names.values())
        self._limit = unpacked_limit(packed_bytes)

    def read(self, name: str) -> Record:
        member = self.names[name]
        remedy = "Split the eval into smaller ones, or log less of each sample"
        if self._unpacked_bytes > self._limit:
            raise self._source.error(f"unpacks to more than {self._limit >> 20:,} MiB", remedy)
        if member.file_size > MAX_RECORD_CHARS:
            raise self._source.error(f"{quote(name)} unpacks to more than {MAX_RECORD_CHARS >> 20} MiB", remedy)
        return read_document(Source.of_bytes(f"{self._source.name}/{name}", self._unpack(member)))

    def _unpack(self, member: zipfile.ZipInfo) -> bytes:
        """The member's content, up to the size that it declares, whatever it really holds."""
        if member.compress_type == _ZSTANDARD:
            return self._unpack_zstandard(member)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile(f"compression method {member.compress_type}")
        with self._packed.open(member) as stream:
            return stream.read(member.file_size)

    def _unpack_zstandard(self, member: zipfile.ZipInfo) -> bytes:
        """Read the member's bytes as if they were not compressed, and unpack them here.

        The Zstandard support of `zipfile` and its backport stops after one frame, and Inspect writes a large sample as
        several. Early releases of it also unpack without a bound.
        """
        as_stored = copy.copy(member)
        as_stored.compress_type = zipfile.ZIP_STORED
        as_stored.file_size = member.compress_size
        del as_stored.CRC  # It is the checksum of the unpacked content.
        with self._packed.open(as_stored) as stream, zstd.open(stream) as unpacked:
            content = unpacked.read(member.file_size)
        if zlib.crc32(content) != member.CRC:
            raise zipfile.BadZipFile("a checksum is wrong")
        return content


@contextmanager
def open_archive(source: Source) -> Iterator[Archive]:
    with source.binary() as stream:
        try:
            with zipfile.ZipFile(stream) as packed:
                yield Archive(source, packed, stream.seek(0, os.SEEK_END))
        # zipfile raises the last two for an encrypted member and for an unknown version.
        except (*_DAMAGE, RuntimeError, NotImplementedError) as error:
            cause = f"is a ZIP archive that cannot be unpacked ({quote(str(error))})"
            raise source.error(cause, "Write or download it again") from None
