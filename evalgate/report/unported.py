"""UNPORTED: redaction of a finished document. It goes when every command's result is a `Result`."""

from typing import Any

from evalgate.redact import Redactor


def unported_redacted(value: Any, redactor: Redactor) -> Any:
    if isinstance(value, str):
        return redactor.text(value)
    if isinstance(value, dict):
        return {redactor.text(key): unported_redacted(member, redactor) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return getattr(value, "_make", list)([unported_redacted(member, redactor) for member in value])
    return value
