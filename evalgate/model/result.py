"""What every command's result has in common."""

from collections.abc import Iterable
from typing import Annotated, Literal

from evalgate.validation import Model

Level = Literal["pass", "warn", "block"]
LEVELS: tuple[Level, ...] = ("pass", "warn", "block")

# Marks a field that evalgate itself fills, such as a hash or a code. Redaction leaves it alone.
NOT_USERS_TEXT = object()
OwnText = Annotated[str, NOT_USERS_TEXT]


class Result(Model):
    """What a command found. Its JSON is the model, and `report/views/` has a module named after each `kind`."""

    kind: OwnText

    @property
    def level(self) -> Level | None:
        """How serious it is. None where nothing was held against a limit."""
        return None


def worst_level(levels: Iterable[Level]) -> Level:
    return max(levels, key=LEVELS.index, default="pass")
