"""What the views of QA results share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from evalgate.report.document import Block, Bullets, Paragraph, figure
from evalgate.text import quote, quote_some

if TYPE_CHECKING:
    from evalgate.qa.figures import Figures


def notes(sentences: list[str]) -> list[Block]:
    return [Bullets([Paragraph(sentence) for sentence in sentences])] if sentences else []


def shown(figures: Figures | None, name: str, spec: str = ".3f") -> str:
    """A statistic with its interval."""
    return figure(None) if figures is None else figure(getattr(figures, name), figures.intervals.get(name), spec)


def lowest_first(value: float | None) -> tuple[bool, float]:
    return value is not None, value or 0


def criterion_name(name: str) -> str:
    return "all" if name == "__default__" else quote(name)


def reasons(statistic: str, label: str, named: Iterable[tuple[str, Figures]]) -> list[str]:
    """A sentence for each reason that a statistic is undefined."""
    found: dict[str, list[str]] = {}
    for name, figures in named:
        if reason := figures.undefined.get(statistic):
            found.setdefault(reason, []).append(name)
    return [f"No {label} for {quote_some(list(dict.fromkeys(names)))}: {reason}." for reason, names in found.items()]
