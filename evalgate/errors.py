"""The failure that users are meant to see."""

from collections.abc import Iterable


class EvalgateError(Exception):
    """evalgate cannot do what was asked: where, why, and what to do about it."""

    def __init__(self, cause: str, remedy: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(cause, remedy, file, line)
        self.cause, self.remedy, self.file, self.line = cause, remedy, file, line

    def __str__(self) -> str:
        place = "" if self.file is None else f"{self.file}: " if self.line is None else f"{self.file}:{self.line}: "
        return f"{place}{self.cause}. {self.remedy}."


def suggest(unknown: str, known: Iterable[str]) -> str:
    """A remedy for a misspelt name: the nearest known one, or else the choices."""
    import difflib

    choices = sorted(known)
    if nearest := difflib.get_close_matches(unknown, choices, n=1):
        return f"Use `{nearest[0]}` if that is what you meant"
    return "Use one of " + ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
