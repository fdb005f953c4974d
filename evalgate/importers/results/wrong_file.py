"""The files that a tool writes beside its results, and which are easily given in their place."""

import re

from evalgate.files.records import first_batch
from evalgate.files.source import Record, Source

_PROMPTFOO = "Give the file of `promptfoo eval -o results.json`"
_DEEPEVAL = "Set `DEEPEVAL_RESULTS_FOLDER`, and give the `test_run_*.json` that it writes there"
# The keys by which each is known, what it is, and the remedy.
_WRONG_FILES = (
    ({"testRunLink"}, "DeepEval's link to a test run", _DEEPEVAL),
    ({"test_cases_lookup_map"}, "DeepEval's cache", _DEEPEVAL),
    ({"prompts", "providers"}, "promptfoo's config", _PROMPTFOO),
    ({"eval_set_id", "tasks"}, "Inspect's list of an eval set", "Give the `.eval` logs beside it"),
)


def refuse_wrong_file(source: Source) -> None:
    """Name the right file, if this is another of a tool's files."""
    batch = first_batch(source.unmapped())
    if batch is None:
        return
    record = batch.records[0]
    if batch.from_table and _is_of_promptfoo_table(record):
        raise source.error("is promptfoo's table, not its results", _PROMPTFOO)
    for keys, what, remedy in _WRONG_FILES:
        if record.keys() >= keys:
            raise source.error(f"is {what}, not its results", remedy)


def _is_of_promptfoo_table(row: Record) -> bool:
    """It has a column such as `[provider] prompt`, and a cell that starts with a verdict."""
    names_provider = any(re.match(r"\[.+\] ", str(key)) for key in row)
    return names_provider and any(re.match(r"\[?(PASS|FAIL|ERROR)\b", str(cell)) for cell in row.values())
