"""The failure that users are meant to see, and the exit codes."""

from collections.abc import Iterable

FINDINGS, CANNOT_RUN, WARN, BLOCK = 1, 2, 10, 20
FAIL_ON = {"warn": {"warn": WARN, "block": BLOCK}, "block": {"block": BLOCK}, "never": {}}


def exit_code(verdict: str, fail_on: str) -> int:
    return FAIL_ON[fail_on].get(verdict, 0)


class EvalgateError(Exception):
    """evalgate cannot do what was asked: where, why, and what to do about it."""

    def __init__(self, cause: str, remedy: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(cause, remedy, file, line)
        self.cause, self.remedy, self.file, self.line = cause, remedy, file, line

    def __str__(self) -> str:
        message = f"{self.cause}. {self.remedy}."
        if self.file is None:
            return message
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {message}"


class NeedsOptions(EvalgateError):
    """Further options would settle it. The remedy has `STEP` where it is to name them, or the whole command."""

    STEP = "<step>"

    def __init__(self, cause: str, remedy: str, file: str | None, line: int | None, options: str) -> None:
        super().__init__(cause, remedy.replace(self.STEP, f"add `{options}`", 1), file, line)
        self._template, self._options = remedy, options

    def after(self, command: str) -> EvalgateError:
        """With the command that was given, and the options at its end."""
        remedy = self._template.replace(self.STEP, f"run `{command} {self._options}`", 1)
        return EvalgateError(self.cause, remedy, self.file, self.line)


def suggest(unknown: str, known: Iterable[str]) -> str:
    """A remedy for a misspelt name: the nearest known one, or else the choices."""
    import difflib

    choices = sorted(known)
    if nearest := difflib.get_close_matches(unknown, choices, n=1):
        return f"Use `{nearest[0]}` if that is what you meant"
    return "Use one of " + ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
