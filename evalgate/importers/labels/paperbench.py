"""A graded PaperBench tree, whose leaves are the labels of one output that is named after its root."""

from collections.abc import Iterable, Iterator
from typing import Any

from evalgate.files.records import Batch
from evalgate.files.source import Record, Source


def is_graded_tree(record: Record) -> bool:
    return "sub_tasks" in record


def leaf_batches(source: Source, trees: Iterable[Batch]) -> Iterator[Batch]:
    """A batch of labels for each tree."""
    for batch in trees:
        for line, tree in zip(batch.lines, batch.records, strict=True):
            labels = [_label(tree, leaf) for leaf in _leaves(source, line, tree)]
            yield Batch([line] * len(labels), labels)


def _leaves(source: Source, line: int, node: Any) -> Iterator[Record]:
    if not isinstance(node, dict) or not isinstance(node.get("sub_tasks") or [], list):
        raise source.error("has `sub_tasks` that are not a list of objects", "Write the graded tree again", line)
    if not node.get("sub_tasks"):
        yield node
        return
    for member in node["sub_tasks"]:
        yield from _leaves(source, line, member)


def _label(root: Record, leaf: Record) -> Record:
    return {
        "output_id": root.get("output_id", root.get("id")),
        "item_id": root.get("item_id"),
        "criterion_id": leaf.get("id"),
        "score": leaf.get("score") if leaf.get("valid_score", True) else None,
        "rationale": leaf.get("explanation") or None,
    }
