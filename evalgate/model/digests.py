"""Digests by which cases and files are known. Secrets are left out, so that no guess can be tested against one."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evalgate.files.source import Source
from evalgate.files.write import canonical, digest
from evalgate.model.run import CRASH, Trial
from evalgate.redact import PLACEHOLDER, Redactor, indistinct

# A digest is `INPUT:EXPECTATION`. A half is empty where it is not known, or differs from trial to trial.
UNKNOWN = ""
NO_EXPECTATION = "-"
_INPUT_CHARS, _EXPECTATION_CHARS = 12, 8
_ROW_A_LINE = (".jsonl", ".ndjson", ".csv", ".tsv")


def halves(digest: str | None) -> tuple[str, str]:
    asked, _, expected = (digest or "").partition(":")
    return asked, expected


def agreed(digests: Iterable[str | None]) -> str | None:
    """The digest of a case that has trials from several runs."""
    pairs = [halves(digest) for digest in digests]
    return _joined(_only({asked for asked, _ in pairs}), _only({expected for _, expected in pairs}))


def _only(values: set[str]) -> str:
    known = values - {UNKNOWN}
    return known.pop() if len(known) == 1 else UNKNOWN


def _joined(asked: str, expected: str) -> str | None:
    return f"{asked}:{expected}" if asked or expected else None


def case_digests(trials_by_id: Mapping[str, Sequence[Trial]], redactor: Redactor) -> dict[str, str | None]:
    """For the cases whose rows say what was asked or expected. A crashed trial often lacks either."""
    inputs, expectations = {}, {}
    for id, trials in trials_by_id.items():
        texts = [trial.texts for trial in trials if trial.outcome != CRASH]
        inputs[id] = _stated([each.input for each in texts])
        expectations[id] = _stated([each.expected for each in texts])
    _redact(inputs, expectations, redactor)
    asked = _hashed(inputs, _INPUT_CHARS)
    expected = _hashed(expectations, _EXPECTATION_CHARS)

    digests = {}
    for id, trials in trials_by_id.items():
        # That a case expects nothing means something only beside others that do.
        expects_nothing = expected and expectations[id] == [] and any(trial.outcome != CRASH for trial in trials)
        otherwise = NO_EXPECTATION if expects_nothing else UNKNOWN
        digests[id] = _joined(asked.get(id, UNKNOWN), expected.get(id, otherwise))
    return digests


def _stated(values: list[Any]) -> list[Any]:
    """The distinct values, as far as the second."""
    distinct: list[Any] = []
    for value in values:
        if value is not None and value not in distinct:
            distinct.append(value)
            if len(distinct) == 2:
                break
    return distinct


def _redact(inputs: dict[str, list[Any]], expectations: dict[str, list[Any]], redactor: Redactor) -> None:
    """A case's input and expectation are one record, since the second often repeats a secret of the first."""
    ids = list(inputs)
    for position in redactor.suspects([(inputs[id], expectations[id]) for id in ids]):
        id = ids[position]
        values = redactor.together(*inputs[id], *expectations[id])
        input_count = len(inputs[id])
        inputs[id] = list(values[:input_count])
        expectations[id] = list(values[input_count:])


def _hashed(values_by_id: dict[str, list[Any]], length: int) -> dict[str, str]:
    """A hash of each case's value, if it has just one."""
    texts = {id: _as_text(values[0]) for id, values in values_by_id.items() if len(values) == 1}
    hashes = {}
    for id, text in texts.items():
        if "[redacted-" in text:
            text = re.sub(PLACEHOLDER, "", text)
        hashes[id] = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
    return hashes


def _as_text(value: Any) -> str:
    """The same whatever the file's format, line ends and Unicode spelling."""
    text = value if isinstance(value, str) else canonical(value).decode()
    return " ".join(unicodedata.normalize("NFC", text).split())


class InputDigests:
    """Digests to name cases by. Two inputs that only a secret tells apart are refused, since they would be one case."""

    def __init__(self, source: Source, redactor: Redactor, length: int = 12) -> None:
        self._source, self._redactor, self._length = source, redactor, length
        self._originals: dict[str, Any] = {}

    def of(self, value: Any) -> str:
        safe = self._redactor.value(value)
        name = digest(safe, self._length)
        if safe is not value and self._originals.setdefault(name, value) != value:
            error = indistinct("cases", safe, "Give each a name of its own")
            raise self._source.error(error.cause, error.remedy)
        return name


def file_digest(source: Source, redactor: Redactor) -> str:
    """The same for a copy, also one with other line ends or with its rows in another order."""
    if source.records is not None:
        records = list(source.records)
        for position in redactor.suspects(records):
            records[position] = redactor.value(records[position])
        lines = sorted(repr(record).encode(errors="replace") for record in records)
    else:
        with source.binary() as stream:
            lines = _without_secrets([line.strip() for line in stream], source, redactor)
        if source.suffix in _ROW_A_LINE:
            lines.sort()
    return hashlib.sha256(b"\n".join(filter(None, lines))).hexdigest()[:12]


def _without_secrets(lines: list[bytes], source: Source, redactor: Redactor) -> list[bytes]:
    if source.head.startswith(b"PK"):
        # An archive holds the times of its run to the microsecond, so the rest of it cannot be known.
        return lines
    records = lines if source.suffix in (".jsonl", ".ndjson") else [b"\n".join(lines)]
    # In UTF-16, every other byte of a Latin text is zero.
    texts = [record.decode(errors="replace").replace("\0", "") for record in records]
    safe = list(records)
    for position in redactor.suspects(texts):
        if (text := redactor.name(texts[position])) != texts[position]:
            safe[position] = text.encode()
    return b"\n".join(safe).split(b"\n")
