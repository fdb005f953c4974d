"""GitHub workflow commands that mark a file and line."""

from typing import Literal

from evalgate.text import inert, shorten

_MESSAGE_CHARS = 4096
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotation(
    level: Literal["error", "warning", "notice"],
    message: str,
    *,
    file: str | None = None,
    line: int | None = None,
    title: str | None = None,
) -> str:
    """One line, without its line end, that no text of the user's can extend or turn into another command."""
    given = {"file": file and file.replace("\\", "/"), "line": line if file else None, "title": title}
    properties = ",".join(
        f"{name}={inert(str(value)).translate(_IN_PROPERTY)}" for name, value in given.items() if value
    )
    return f"::{level} {properties}".rstrip(" ") + "::" + inert(shorten(message, _MESSAGE_CHARS)).translate(_IN_MESSAGE)
