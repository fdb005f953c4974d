"""Reading and comparing users' JSON values. A replay's worker imports this, so it must not import pydantic."""

from typing import Any
from unicodedata import normalize

import msgspec

from evalgate.files.write import canonical


def _without_point(number: str) -> int | float:
    return int(number[:-2]) if number.endswith(".0") else float(number)


_WHOLE_NUMBERS = msgspec.json.Decoder(float_hook=_without_point)


def embedded_json(value: Any) -> Any:
    """The object or list that a text holds, as attributes and tool messages often do; anything else as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return msgspec.json.decode(value)
        except (msgspec.DecodeError, RecursionError):
            pass
    return value


def comparable_bytes(value: Any) -> bytes:
    """The same bytes for values that are equal as JSON, whichever program wrote `1` and whichever `1.0`."""
    written = canonical(value)
    if b".0" not in written:
        return written
    return msgspec.json.encode(_WHOLE_NUMBERS.decode(written))


def same_json(expected: Any, actual: Any, *, subset: bool = False) -> bool:
    """Equality as JSON means it: 1 is 1.0, but not true, and a text is the same in any Unicode spelling.

    With `subset`, objects may have more keys and lists more members, around the expected ones in their order.
    An empty list still asks for an empty one, as in `{"errors": []}`.
    """
    if isinstance(expected, dict):
        return isinstance(actual, dict) and _same_object(expected, actual, subset)
    if isinstance(expected, list):
        return isinstance(actual, list) and _same_list(expected, actual, subset)
    if expected == actual:
        return isinstance(expected, bool) == isinstance(actual, bool)
    are_texts = isinstance(expected, str) and isinstance(actual, str)
    return are_texts and normalize("NFC", expected) == normalize("NFC", actual)


def _same_object(expected: dict[str, Any], actual: dict[str, Any], subset: bool) -> bool:
    if not subset and len(actual) != len(expected):
        return False
    return all(key in actual and same_json(value, actual[key], subset=subset) for key, value in expected.items())


def _same_list(expected: list[Any], actual: list[Any], subset: bool) -> bool:
    if len(actual) != len(expected) and not (subset and expected):
        return False
    matched = 0
    for member in actual:
        if matched < len(expected) and same_json(expected[matched], member, subset=subset):
            matched += 1
    return matched == len(expected)


def same_output(expected: Any, actual: Any, *, subset: bool = False) -> bool:
    """As `same_json`, where an object or list may come as JSON text."""
    if isinstance(expected, dict | list):
        actual = embedded_json(actual)
    return same_json(expected, actual, subset=subset)
