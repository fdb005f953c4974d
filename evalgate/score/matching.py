"""Labels matched to their responses and to a rubric's criteria."""

from collections.abc import Iterator, Sequence

from evalgate.errors import suggest
from evalgate.files.names import field_name
from evalgate.files.source import Input, Source
from evalgate.files.struct_rows import read_numbered
from evalgate.rubric.model import Criterion, Rubric
from evalgate.score.cases import CaseKey, named, require_distinct
from evalgate.score.label_files import Label, Response, read_labels, to_score
from evalgate.score.marks import Mark, Marked, Marks, Sheet
from evalgate.text import quote


def read_marks(rubric: Rubric, responses: Input | None, labels: Input) -> Iterator[tuple[CaseKey, Marked]]:
    """Every output in the order of its id and trial. Each is let go once it has been taken."""
    outputs = _Matcher(rubric, None if responses is None else Source.of(responses), Source.of(labels)).read()
    for key in sorted(outputs, key=lambda key: (key[0], key[1] is not None, key[1])):
        yield key, outputs.pop(key)


class _Matcher:
    def __init__(self, rubric: Rubric, responses: Source | None, labels: Source) -> None:
        self.rubric, self.responses, self.labels = rubric, responses, labels
        self.sheets: dict[str | None, Sheet] = {}
        self.outputs: dict[CaseKey, Marked] = {}
        # Each response with its line, by id and then trial.
        self.answers: dict[str, dict[int | None, tuple[int, Response]]] = {}

    def read(self) -> dict[CaseKey, Marked]:
        if self.responses is not None:
            self._read_responses(self.responses)
        any_score = False
        for lines, labels in read_labels(self.labels):
            any_score = self._take(lines, labels) or any_score
        if not any_score:
            remedy = "Write rows of `output_id`, `criterion_id` and `score`, or use `--map score=FIELD`"
            raise self.labels.error("has no label with a score", remedy)
        labelled = {id for id, _ in self.outputs}
        for id, trials in self.answers.items():
            for trial, (line, response) in trials.items():
                if id not in labelled or (len(trials) > 1 and (id, trial) not in self.outputs):
                    self._open((id, trial), response, response.item_id, self.responses or self.labels, line)
        return self.outputs

    def _read_responses(self, source: Source) -> None:
        keys = []
        for line, response in read_numbered(source, Response):
            if (id := (response.output_id or response.item_id or "").strip()) == "":
                remedy = "Add it, or name the field that holds it with `--map output_id=FIELD`"
                raise source.error("a response has no `output_id`", remedy, line)
            self.answers.setdefault(id, {})[response.trial] = line, response
            keys.append((line, (id, response.trial)))
        if not keys:
            raise source.error("has no responses", "Write one row for each output")
        require_distinct(source, keys)

    def _take(self, lines: Sequence[int], labels: list[Label]) -> bool:
        """Put each label in its place. This loop runs for every label, so the usual case makes no call."""
        outputs, any_score = self.outputs, False
        for line, label in zip(lines, labels, strict=True):
            id = label.output_id or label.item_id or label.row_id or ""
            output = outputs.get((id, label.trial)) or self._output(id.strip(), label, line)
            sheet = output.sheet
            if label.item_id is not None and label.item_id != sheet.item and label.item_id in self.rubric.by_item:
                cause = f"gives the output {quote(id)} a second item, {quote(label.item_id)}"
                raise self.labels.error(cause, "Give each item's output its own `output_id`, and one `item_id`", line)
            for slot in sheet.slots.get(label.criterion_id) or self._slots(sheet, label.criterion_id, line):
                criterion, score = sheet.criteria[slot], label.score
                if label.applicable is False:
                    score = None
                elif type(score) is not float or not criterion.low <= score <= criterion.high:
                    score = self._score(score, criterion, line)
                    if score is None:
                        continue
                any_score = True
                mark = Mark(score, label.rationale, label.reviewer_id, line)
                earlier = output.marks[slot]
                output.marks[slot] = mark if earlier is None else self._joined(earlier, mark, id, criterion)
        return any_score

    def _output(self, id: str, label: Label, line: int) -> Marked:
        if not id:
            remedy = "Add it, or name the field that holds it with `--map output_id=FIELD`"
            raise self.labels.error("a label has no `output_id`", remedy, line)
        trial, response = label.trial, None
        if self.responses is not None:
            trials = self.answers.get(id, {})
            if trial is None and len(trials) == 1:
                trial = next(iter(trials))
            if not (found := trials.get(trial) or trials.get(None)):
                remedy = (
                    "Give the label the `trial` of its response" if trials else "Correct the id, or add the response"
                )
                cause = f"labels the output {named((id, trial))}, which is not in {quote(self.responses.name)}"
                raise self.labels.error(cause, remedy, line)
            response = found[1]
        item = (response.item_id if response else None) or label.item_id
        return self.outputs.get((id, trial)) or self._open((id, trial), response, item, self.labels, line)

    def _open(self, key: CaseKey, response: Response | None, item: str | None, source: Source, line: int) -> Marked:
        by_item = self.rubric.by_item
        item = item or key[0]
        own = item if item in by_item else None
        if own not in by_item:
            remedy = "Give the output the `item_id` of its criteria"
            raise source.error(f"the rubric is per item, and has no criteria for {quote(item)}", remedy, line)
        if own not in self.sheets:
            self.sheets[own] = Sheet(self.rubric, own)
        sheet = self.sheets[own]
        self.outputs[key] = output = Marked(sheet, response, [None] * len(sheet.criteria))
        return output

    def _slots(self, sheet: Sheet, name: str, line: int) -> list[int]:
        if slots := sheet.other_names.get(field_name(name)):
            if len({sheet.criteria[slot].text for slot in slots}) == 1:
                return slots
            remedy = "Use the id: " + " or ".join(quote(sheet.criteria[slot].id) for slot in slots[:5])
            raise self.labels.error(f"{quote(name)} names several criteria", remedy, line)
        if name in self.rubric.by_key or f"{sheet.item}/{name}" in self.rubric.by_key:
            raise self.labels.error(f"labels the group {quote(name)}", "Label its members; they give its score", line)
        scope = "the rubric" if sheet.item is None else f"the rubric of {quote(sheet.item)}"
        raise self.labels.error(f"the criterion {quote(name)} is not in {scope}", suggest(name, sheet.slots), line)

    def _score(self, written: float | str | None, criterion: Criterion, line: int) -> float | None:
        try:
            return to_score(written, criterion.low, criterion.high, criterion.levels)
        except ValueError:
            cause = f"the score for {quote(criterion.id)} is {quote(written)}"
            scale = f"Write a number from {criterion.low:g} to {criterion.high:g}"
            raise self.labels.error(cause, f"{scale}, or state the criterion's scale in the rubric", line) from None

    def _joined(self, earlier: Mark | Marks, mark: Mark, id: str, criterion: Criterion) -> Marks:
        marks = earlier if isinstance(earlier, dict) else {earlier.reviewer: earlier}
        other = marks.setdefault(mark.reviewer, mark)
        if other.score != mark.score:
            cause = f"contradicts the label on line {other.line} for {quote(id)} and {quote(criterion.id)}"
            raise self.labels.error(cause, "Remove one, or tell them apart with `reviewer_id` or `trial`", mark.line)
        # Of a repeated label's rationales, the one that is kept must not depend on the order of the rows.
        other.rationale = max(other.rationale or "", mark.rationale or "") or None
        return marks
