"""What the views of QA results share."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from evalgate.model.label import DEFAULT_CRITERION
from evalgate.report.document import Block, Bullets, Heading, Paragraph, Table, figure
from evalgate.text import quote, quote_some

if TYPE_CHECKING:
    from evalgate.qa.figures import Figures


def notes(sentences: list[str]) -> list[Block]:
    return [Bullets([Paragraph(sentence) for sentence in sentences])] if sentences else []


def section(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Block]:
    """A table under a heading, or nothing if it has no rows."""
    return [Heading(title), Table(columns, rows)] if rows else []


def with_interval(figures: "Figures", statistic: str, spec: str = ".3f") -> str:
    return figure(getattr(figures, statistic), figures.intervals.get(statistic), spec)


def lowest_first(value: float | None) -> tuple[bool, float]:
    """A key that sorts what is undefined before all numbers."""
    return value is not None, value or 0


def criterion_name(name: str) -> str:
    return "all" if name == DEFAULT_CRITERION else quote(name)


def why_undefined(statistic: str, label: str, named: Iterable[tuple[str, "Figures"]]) -> list[str]:
    """A sentence for each reason that a statistic is undefined, with the names that it holds for."""
    names_by_reason: dict[str, list[str]] = {}
    for name, figures in named:
        if statistic in figures.undefined:
            names = names_by_reason.setdefault(figures.undefined[statistic], [])
            if name not in names:
                names.append(name)
    return [f"No {label} for {quote_some(names)}: {reason}." for reason, names in names_by_reason.items()]
