"""An execution in the placeholders of its case, so that what the case expects can be held against it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from evalgate.files.write import canonical
from evalgate.model.trace import Step
from evalgate.pack.judge import Judgement
from evalgate.pack.model import PackCase
from evalgate.pack.secrets import changed_steps, has_placeholder, step_texts
from evalgate.redact import Redactor
from evalgate.redact.pairing import paired_by_place, placeholders_of, possible_pairings, renamed

_UNKNOWN_VALUE = "a placeholder cannot be compared with a real value; list it under `allow` in [redact], and compile"


class Execution(NamedTuple):
    """`asked` is the input and conversation as they really were, where the execution is a trace and not a replay."""

    output: Any
    steps: Sequence[Step]
    error: str | None = None
    asked: Any = None

    def renamed(self, names: Mapping[str, str]) -> "Execution":
        if not names:
            return self
        rename = partial(renamed, names=names)
        return Execution(rename(self.output), changed_steps(self.steps, rename), rename(self.error))


class Redacted:
    """A real value gets the placeholder that the case has in the same place of its input or of a tool's result."""

    def __init__(self, raw: Execution, case: PackCase, recorded: Sequence[Step], redactor: Redactor) -> None:
        self.raw = self.safe = raw
        self._case = case
        self._unpaired: list[str] = []
        values = [raw.asked, raw.output, raw.error, *step_texts(raw.steps)]
        if redactor.is_clean(values):
            return
        record = redactor.record(*values)
        if not record.has_secrets:
            return
        record.placeholders.reserve(canonical([case, recorded]).decode())
        asked = record.redact(raw.asked)
        safe = Execution(record.redact(raw.output), changed_steps(raw.steps, record.redact), record.redact(raw.error))
        fresh = record.placeholders.handed_out()
        names = _stored_names(fresh, safe._replace(asked=asked), case, recorded)
        self.safe = safe.renamed(names)
        self._unpaired = [placeholder for placeholder in fresh if placeholder not in names]

    def comparable_with(self, expectation: Any) -> Execution:
        """Only the redacted one can match a placeholder."""
        return self.safe if has_placeholder(expectation) else self.raw

    def judged(self, expectation: Any, holds: Callable[[Execution], bool]) -> Judgement:
        """Undecided if it depends on whether a real value is one that the case has nothing to know by."""
        is_met = holds(self.comparable_with(expectation))
        if self._unpaired:
            known = placeholders_of([self._case.given, self._case.messages, self.safe.output, self.safe.steps])
            unknown = [placeholder for placeholder in placeholders_of(expectation) if placeholder not in known]
            for names in possible_pairings(self._unpaired, unknown):
                if names and holds(self.safe.renamed(names)) != is_met:
                    return Judgement(None, _UNKNOWN_VALUE)
        return Judgement(is_met)


def _stored_names(fresh: list[str], safe: Execution, case: PackCase, recorded: Sequence[Step]) -> dict[str, str]:
    """For each fresh placeholder, the one that the case has in the same place, if any."""
    names: dict[str, str] = {}
    if safe.asked:
        input, messages = safe.asked
        names = paired_by_place(input, case.given, fresh)
        for message, stored in product(messages, case.messages):
            _add_pairs(names, paired_by_place(message, stored, fresh))
    for step, earlier in product(safe.steps, recorded):
        # What a call is given is the code's own doing, and may be the very thing that is wrong.
        if step.op == earlier.op and renamed(step.input, names) == earlier.input:
            _add_pairs(names, paired_by_place(step.output, earlier.output, fresh))
    return names


def _add_pairs(names: dict[str, str], pairs: Mapping[str, str]) -> None:
    for fresh, stored in pairs.items():
        if fresh not in names and stored not in names.values():
            names[fresh] = stored
