"""What a result says, apart from its format.

In every text here, users' words stand between backticks (`evalgate.text.quote`), and nothing else is markup.
Renderers escape and shorten; views do neither.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from evalgate.model.result import Level

Tone = Level | Literal[""]


class Heading(NamedTuple):
    text: str
    minor: bool = False


class Paragraph(NamedTuple):
    text: str
    tone: Tone = ""


class Bullets(NamedTuple):
    items: Sequence[Paragraph]
    omitted: int = 0


class Table(NamedTuple):
    """Rows come worst first, because a renderer that is short of room keeps the first."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    omitted: int = 0

    def without_empty_columns(self) -> "Table":
        kept = [index for index in range(len(self.columns)) if any(row[index] for row in self.rows)]
        rows = [[row[index] for index in kept] for row in self.rows]
        return Table([self.columns[index] for index in kept], rows, self.omitted)


class Reply(NamedTuple):
    """A user's text on both sides, as it is and with no backticks. A renderer shows where the two differ."""

    label: str
    before: str | None
    after: str | None


class Card(NamedTuple):
    title: str
    summary: str
    facts: Sequence[tuple[str, str]]
    replies: Sequence[Reply]


class Cards(NamedTuple):
    items: Sequence[Card]
    omitted: int = 0


class Link(NamedTuple):
    """Only for an address that evalgate made."""

    text: str
    address: str


class Command(NamedTuple):
    """A shell command to copy. It is shown whole."""

    text: str


class Point(NamedTuple):
    label: str
    value: float
    interval: tuple[float, float] | None = None
    tone: Tone = ""


class Chart(NamedTuple):
    """Drawn in HTML only, so a table beside it should hold the figures.

    `bars` and `intervals` give each point a row; `histogram` and `lines` put the points along the x axis.
    Only `lines` has more than one series.
    """

    kind: Literal["bars", "intervals", "histogram", "lines"]
    title: str
    series: dict[str, Sequence[Point]]


class Grid(NamedTuple):
    """Drawn in HTML only. Each row has a label, and a letter for each column, which `legend` explains."""

    title: str
    columns: Sequence[str]
    rows: Sequence[tuple[str, str]]
    legend: dict[str, str]
    omitted: int = 0


class Fold(NamedTuple):
    """Detail that is closed at first. A terminal shows only its title unless it is `in_terminal`."""

    title: str
    blocks: Sequence["Block"]
    in_terminal: bool = True


Block = Heading | Paragraph | Bullets | Table | Cards | Link | Command | Chart | Grid | Fold


class Document(NamedTuple):
    title: str
    blocks: Sequence[Block]
    tone: Tone = ""


def with_next_step(document: Document, advice: str, command: str) -> Document:
    return document._replace(blocks=[*document.blocks, Paragraph(advice), Command(command)])


def figure(value: float | None, interval: Sequence[float] | None = None, spec: str = ".3f") -> str:
    """A statistic, with its interval where there is one."""
    if value is None:
        return "n/a"
    return f"{value:{spec}}" + (f" ({interval[0]:{spec}} to {interval[1]:{spec}})" if interval else "")
