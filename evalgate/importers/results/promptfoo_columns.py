"""Names for the columns of promptfoo's table, each of which is one provider with one prompt."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from evalgate.files.source import Source
from evalgate.files.write import digest
from evalgate.redact import Redactor
from evalgate.text import quote

Key = TypeVar("Key")

_PROMPT_FILE = re.compile(r"(?:(?P<label>[^:{\n]+): )??(?P<file>\S+\.\w+(?::\w+)?)(?:: |$)")
_PROMPT_TEXT = re.compile(r"\{[{%]|\n|: ")


class Column(NamedTuple):
    """`provider` is empty for a test that has a provider of its own."""

    position: int
    provider: str
    prompt_label: str


def description(text: Any) -> str | None:
    """A test's description, unless it is the row number by which promptfoo describes the tests of a file."""
    if text is None:
        return None
    on_one_line = " ".join(str(text).split())
    return None if re.fullmatch(r"(Row #\d+)?", on_one_line) else on_one_line


def prompt_name(label: str, text: Any) -> str | None:
    """A prompt's label or its file. Where a user gives no label, promptfoo makes one of the text, which is no name."""
    file = _PROMPT_FILE.match(label)
    # An inline prompt may end in what looks like a file's name.
    if file and (file.end() < len(label) or not file["label"]):
        return file["label"] or file["file"].replace("\\", "/")
    return None if label == text or _PROMPT_TEXT.search(label) else label


def column_variants(source: Source, prompt_names: Mapping[Column, str | None]) -> dict[Column, str]:
    """The variant's name for each column."""
    prompts = _distinct_prompt_names(prompt_names)
    # A test with a provider of its own still stands in the column of one of the eval's providers.
    providers = {column.position: column.provider for column in sorted(prompt_names)}
    pairs = {}
    positions: dict[tuple[str, str], int] = {}
    for column in prompt_names:
        pair = column.provider or providers[column.position], prompts[column.prompt_label]
        if positions.get(pair, column.position) != column.position:
            cause = f"has two providers or prompts that both go by {quote(', '.join(filter(None, pair)))}"
            raise source.error(cause, "Give each a `label` of its own")
        positions[pair] = column.position
        pairs[column] = pair
    return variant_names(pairs)


def _distinct_prompt_names(prompt_names: Mapping[Column, str | None]) -> dict[str, str]:
    """For each label, the prompt's name if it has one to itself, and else a hash of the label."""
    names = {column.prompt_label: prompt_names[column] for column in sorted(prompt_names)}
    uses = Counter(names.values())
    distinct = {}
    for label, name in names.items():
        # A position would pair one prompt with another after a reordering.
        distinct[label] = name if name and uses[name] == 1 else f"prompt-{digest(Redactor().text(label), 8)}"
    return distinct


def variant_names(pairs: Mapping[Key, tuple[str, str]]) -> dict[Key, str]:
    """Name each provider and prompt, but only where there are several, so that swapping the only one keeps every id."""
    several_providers = len({provider for provider, _ in pairs.values()}) > 1
    several_prompts = len({prompt for _, prompt in pairs.values()}) > 1
    names = {}
    for key, (provider, prompt) in pairs.items():
        shown = []
        if several_providers:
            shown.append(provider)
        if several_prompts:
            shown.append(prompt)
        names[key] = ", ".join(shown)
    return names
