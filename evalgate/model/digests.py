"""A digest of what a case asks and of what it expects, by which it is known under any id."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evalgate.files.write import canonical
from evalgate.model.run import CRASH, Trial
from evalgate.redact import PLACEHOLDER, Redactor

# A digest is `INPUT:EXPECTATION`. A half is empty where it is not known, or differs from trial to trial.
UNKNOWN = ""
NO_EXPECTATION = "-"
_INPUT_CHARS, _EXPECTATION_CHARS = 12, 8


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
    asked = _hashed(inputs, _INPUT_CHARS, redactor)
    expected = _hashed(expectations, _EXPECTATION_CHARS, redactor)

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


def _hashed(values_by_id: dict[str, list[Any]], length: int, redactor: Redactor) -> dict[str, str]:
    """A hash of each case's value, if it has just one. Secrets are left out, so that none can be guessed from it."""
    texts = {id: _as_text(values[0]) for id, values in values_by_id.items() if len(values) == 1}
    hashes = {}
    for id, text in zip(texts, redactor.texts(list(texts.values())), strict=True):
        if "[redacted-" in text:
            text = re.sub(PLACEHOLDER, "", text)
        hashes[id] = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
    return hashes


def _as_text(value: Any) -> str:
    """The same whatever the file's format, line ends and Unicode spelling."""
    text = value if isinstance(value, str) else canonical(value).decode()
    return " ".join(unicodedata.normalize("NFC", text).split())
