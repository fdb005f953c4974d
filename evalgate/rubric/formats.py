"""Any rubric file as the one model. Scoring stops at the first defect; lint reports them all."""

from evalgate.files import json_text
from evalgate.files.records import format_of, read_batches
from evalgate.files.rows import column_names
from evalgate.files.source import Input, Record, Source
from evalgate.rubric.draft import Draft, Format
from evalgate.rubric.entries import find_entries, lists_others
from evalgate.rubric.fields import Fields, is_total
from evalgate.rubric.model import Rubric
from evalgate.rubric.promptfoo import is_promptfoo, promptfoo_criteria

_EVALKIT_ONLY_FIELDS = {"domain", "task_type", "edge_cases", "disagreement_risk"}


def read_rubric(file: Input) -> Rubric:
    """Read EvalKit rows, rubric-spec, HealthBench, PaperBench, or plain criteria in JSON, YAML, CSV or Markdown."""
    source = Source.of(file)
    draft = read_draft(source)
    if defects := draft.all_defects():
        first = min(defects, key=lambda problem: problem.entry.number if problem.entry else 0)
        raise source.error(first.message, first.remedy, first.entry.line if first.entry else None)
    return Rubric(criteria=[entry.criterion for entry in draft.entries])


def read_draft(source: Source) -> Draft:
    """As much of a rubric as can be read, with its defects. Only a file that cannot be parsed raises."""
    syntax = "markdown" if source.suffix in (".md", ".markdown") else format_of(source)
    numbered = _read_records(source, syntax)
    records = [record for _, record in numbered]
    top = records[0] if records else {}
    if syntax in ("json", "yaml") and is_promptfoo(top):
        return Draft(source, "other", top, find_entries(source, promptfoo_criteria(numbered)))
    return Draft(source, _format(syntax, top, records), top, find_entries(source, numbered))


def _read_records(source: Source, syntax: str) -> list[tuple[int, Record]]:
    """The top-level records, with their lines."""
    if syntax == "markdown":
        # The lint hook should not pay for importing a Markdown parser unless it needs one.
        from evalgate.rubric.markdown.page import markdown_records

        return markdown_records(source)

    spans_lines = syntax == "json" and source.records is None and not json_text.is_json_lines(source)
    numbered: list[tuple[int, Record]] = []
    for batch in read_batches(source, column_names(Fields), located=spans_lines, totals=True):
        numbered += zip(batch.lines, batch.records, strict=True)
    if syntax == "table" and numbered and is_total(numbered[-1][1]):
        numbered.pop()
    return numbered


def _format(syntax: str, top: Record, records: list[Record]) -> Format:
    if str(top.get("version")).startswith("auraone-rubric") or {"rubric_id", "judge_prompt_contract"} <= top.keys():
        return "rubric-spec"
    if syntax != "json" or any("item_id" in record or lists_others(record) for record in records):
        return "other"
    if any(len(_EVALKIT_ONLY_FIELDS & record.keys()) > 1 for record in records):
        return "evalkit"
    return "json-rows"
