"""The rubric texts of a promptfoo config, or of a file of its tests, as criteria."""

from collections.abc import Iterator, Sequence
from typing import Any

from evalgate.files.source import Record

_RUBRIC_TYPES = ("llm-rubric", "g-eval", "model-graded-closedqa")


def is_promptfoo(top: Record) -> bool:
    return "assert" in top or "defaultTest" in top or {"prompts", "providers"} <= top.keys() or _has_asserts(top)


def _has_asserts(top: Record) -> bool:
    tests = top.get("tests")
    return isinstance(tests, list) and any(isinstance(test, dict) and "assert" in test for test in tests)


def promptfoo_criteria(numbered: Sequence[tuple[int, Record]]) -> list[tuple[int, Record]]:
    """Each test is an item, so that two tests may ask the same. What `defaultTest` asks applies to all of them."""
    tests = []
    criteria: list[tuple[int, Record]] = []
    for line, record in numbered:
        if "assert" in record:
            tests.append((line, record))
            continue
        for key, part in record.items():
            if key == "tests" and isinstance(part, list):
                tests += [(line, test) for test in part]
            elif key == "defaultTest":
                criteria += _criteria(line, part, None)
            elif key in ("tests", "scenarios"):
                tests.append((line, part))
    for number, (line, test) in enumerate(tests, 1):
        criteria += _criteria(line, test, f"test {number}")
    return criteria


def _criteria(line: int, node: Any, item: str | None) -> Iterator[tuple[int, Record]]:
    """Assertions may be nested, as in an `assert-set` or a scenario."""
    line = getattr(node, "line", line)
    if isinstance(node, dict) and str(node.get("type")).removeprefix("not-") in _RUBRIC_TYPES:
        written = node.get("value")
        texts = written if isinstance(written, list) else [written]
        for text in texts:
            if isinstance(text, str) and not text.startswith("file://"):
                yield line, {"criterion": text, "item_id": item, "weight": node.get("weight") or 1}
    elif isinstance(node, dict | list):
        members = node.values() if isinstance(node, dict) else node
        for member in members:
            yield from _criteria(line, member, item)
