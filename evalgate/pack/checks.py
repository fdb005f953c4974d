"""A check of a redacted pack: whether it holds, and the words that name it."""

from collections.abc import Sequence
from typing import Any

from evalgate.files.write import canonical
from evalgate.model.check import Check
from evalgate.model.trace import Step
from evalgate.pack.secrets import has_placeholder, placeholders_as_words
from evalgate.score import checks

_LABEL_CHARS = 80


def holds(check: Check, output: Any, steps: Sequence[Step]) -> bool:
    if has_placeholder(check.reference):
        output, reference, path = placeholders_as_words([output, check.reference, check.path])
        check = check.model_copy(update={"reference": reference, "path": path})
    return checks.holds(check, output, steps)


def describe(check: Check) -> str:
    """A few words that name the check in a run's criteria. A written criterion is its own name."""
    if check.criterion:
        return check.criterion
    kind = check.kind
    words = [check.path]
    if kind != "scorer":
        words.append(kind.replace("_", " "))
    words.append(_shortened(getattr(check, kind)))
    for detail in (check.reference, check.arguments):
        if detail is not None:
            words.append(_shortened(detail))
    return " ".join(filter(None, words))


def _shortened(value: Any) -> str:
    text = value if isinstance(value, str) else canonical(value).decode()
    return text if len(text) <= _LABEL_CHARS else text[:_LABEL_CHARS] + "…"
