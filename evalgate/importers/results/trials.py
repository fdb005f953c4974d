"""What each importer makes of its tool's records, and the conversions that they share."""

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from evalgate.files.documents import Document, to_model
from evalgate.files.scores import Scale, on_scale, to_amount
from evalgate.files.source import Record, Source
from evalgate.validation import Model

Records = Iterable[tuple[int, Record]]

UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# The letters are Inspect's: correct, partial, incorrect, no answer.
_GRADES = {
    **dict.fromkeys(("c", "yes", "true", "pass", "passed", "correct"), 1.0),
    **dict.fromkeys(("i", "n", "no", "false", "fail", "failed", "incorrect"), 0.0),
    "p": 0.5,
}


@dataclass(kw_only=True, slots=True)
class RecordedTrial:
    """One trial as a tool recorded it. It becomes a `Row` once the whole file is read, since its id depends on that."""

    record: Record  # what `--map` reads
    line: int | None = None

    name: str | None = None  # the user's own id for the case, never a position
    # The input, then whatever else tells two cases apart. None of it may depend on the system under test.
    identity: tuple[Any, ...] = ()
    how_to_name: str = "Give each case an id"  # the remedy where there is neither a name nor an identity
    variant: str = ""  # the provider or prompt, where the file has several
    attempt: int = 0  # orders the trials of a case

    # Where the tool gives no verdict, each scorer's value, which is a criterion. The lowest is the score.
    scorers: dict[str, float | None] = field(default_factory=dict)
    has_other_scorers: bool = False  # though none may apply to the few cases of a rerun
    # Where the score is the mean of several metrics, each one's value.
    metrics: dict[str, float | None] = field(default_factory=dict)
    # The scorers, metrics and criteria for which higher is better whatever they are called.
    oriented: Collection[str] = ()
    faults: Collection[str] = ()  # the criteria that are better low whatever they are called
    grader_failed: bool = False

    # These mean what they do in a `Row`.
    score: float | None = None
    passed: bool | None = None
    error: str | None = None
    input: Any = None
    expected: Any = None
    output: Any = None
    steps: Any = None
    reason: Any = None
    latency: float | None = None
    cost: float | None = None
    tags: tuple[str, ...] = ()
    group: str | None = None
    model: Any = None
    task: Any = None
    harness_name: str | None = None
    cached: bool = False
    flaky: bool = False
    criteria: dict[str, float | None] | None = None


class CamelModel(Model):
    """A part of a file whose keys are in camel case."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=False)


def parse(source: Source, line: int | None, record: Any, model: type[Document]) -> Document:
    return to_model(source, record, model, line=line, remedy="Write the file again with the tool that made it")


def stated_id(metadata: Any, keys: Iterable[str] = ("case_id", "id")) -> str | None:
    """The id that a user put among a case's free-form data."""
    if not isinstance(metadata, dict):
        return None
    for key in keys:
        value = metadata.get(key)
        if type(value) in (str, int) and str(value).strip():
            return str(value).strip()
    return None


def number(value: Any, scale: Scale | None = None) -> float | None:
    """A score in any tool's spelling; None for NaN, a label or anything else. Only a number is on `scale`."""
    if isinstance(value, str) and value.isalpha():
        return _GRADES.get(value.lower())
    try:
        return on_scale(value, scale)
    except ValueError:
        return None


def fraction(value: float | None) -> float | None:
    """The value if it is from 0 to 1, allowing for the rounding error that puts a cosine just outside; else None."""
    share = on_scale(value)
    return share if share is not None and 0 <= share <= 1 else None


def amount(value: Any) -> float | None:
    """A latency or a cost; None unless it is a number of at least 0."""
    try:
        parsed = to_amount(value)
    except ValueError:
        return None
    return parsed if parsed is not None and parsed >= 0 else None


def mean(scores: Iterable[float | None]) -> float | None:
    """The mean, or None if any score is unknown: that of the rest would move with the grader's health."""
    scores = list(scores)
    known = [score for score in scores if score is not None]
    if not known or len(known) < len(scores):
        return None
    return math.fsum(score / len(known) for score in known)


def reason_of(failures: Iterable[tuple[str, Any]]) -> str | None:
    """A line for each check that was not met: its name, and what it said, where either is known."""
    lines = [": ".join(str(part).strip() for part in failure if part) for failure in failures]
    return "\n".join(dict.fromkeys(filter(None, lines))) or None


def objects(value: Any) -> list[Record]:
    """The objects in a free-form value, if it is a list."""
    return [member for member in value if isinstance(member, dict)] if isinstance(value, list) else []


def tool_call(name: Any, arguments: Any, result: Any = None) -> Record:
    """A step, with the keys that a trace's steps have."""
    step = {"op": name, "input": arguments, "output": result}
    return {key: value for key, value in step.items() if value is not None}


def only_member(members: list[Any]) -> Any:
    """A list's member if it has just one, and else the list."""
    return members[0] if len(members) == 1 else members
