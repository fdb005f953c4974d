"""YAML as JSON values. Only what JSON would call a number or a boolean is one: `007`, `no` and dates stay text."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from evalgate.files.json_text import Located
from evalgate.files.source import Source

MAX_DEPTH = 100
MAX_ALIASED_CHARS = 16 << 20

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_NAMES_AN_ID = re.compile(r"(?i)(.*[_ -])?(id|version)")
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}


def yaml_values(source: Source) -> Iterator[tuple[int, Any]]:
    """Each document with its line; a list gives its members."""
    builder = _Builder(source)
    try:
        for event in builder.events:
            if isinstance(event, yaml.NodeEvent):
                document = builder.build(event, 0)
                for value in document if isinstance(document, list) else [] if document is None else [document]:
                    yield getattr(value, "line", _line(event)), value
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"is not valid YAML ({getattr(error, 'problem', 'it has a control character')})"
        raise source.error(cause, "Fix the syntax; quote text that holds `: `", mark and mark.line + 1) from None


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Builder:
    """Builds from events, because the library's own composer has no limit on depth or on what aliases expand to."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.events = yaml.parse(source.read_text(), Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = self.aliased = 0

    def build(self, event: Any, depth: int, as_text: bool = False) -> Any:
        if depth > MAX_DEPTH:
            raise self.source.error("is nested too deeply", f"Keep nesting within {MAX_DEPTH} levels", _line(event))
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        before = self.size
        self.size += 16
        if isinstance(event, yaml.ScalarEvent):
            self.size += len(event.value)
            value = _scalar(event.value, as_text) if event.implicit[0] else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.build(member, depth + 1) for member in self._members()]
        else:
            value = self._mapping(event, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - before
        return value

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, start: Any, depth: int) -> Located:
        mapping = Located()
        mapping.line = _line(start)
        inherited: dict[str, Any] = {}
        for event in self._members():
            if not isinstance(event, yaml.ScalarEvent):
                raise self.source.error("has a key that is not text", "Quote the text that holds `{`", _line(event))
            if event.value in mapping:
                raise self.source.error(f"repeats the key `{event.value}`", "Keep one of the two", _line(event))
            value = self.build(next(self.events), depth, bool(_NAMES_AN_ID.fullmatch(event.value)))
            parents = value if isinstance(value, list) else [value]
            if event.value == "<<" and all(isinstance(parent, dict) for parent in parents):
                for parent in parents:
                    inherited = parent | inherited
            else:
                mapping[event.value] = value
        mapping.update(inherited | mapping)
        return mapping

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise self.source.error(f"uses the undefined alias `*{event.anchor}`", "Define it first", _line(event))
        value, size = self.anchors[event.anchor]
        self.size += size
        self.aliased += size
        if self.aliased > MAX_ALIASED_CHARS:
            cause = f"has aliases that expand to more than {MAX_ALIASED_CHARS >> 20} MiB"
            raise self.source.error(cause, "Write the values out, or use JSONL", _line(event))
        return value


def _scalar(text: str, as_text: bool) -> Any:
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if as_text or not (number := _NUMBER.fullmatch(text)):
        return text
    return float(text) if number[2] or number[3] else int(text)
