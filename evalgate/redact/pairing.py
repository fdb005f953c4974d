"""Which placeholder of a stored record stands for which value of a new one, which only their places can tell."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice, permutations
from typing import Any

from evalgate.files.write import canonical
from evalgate.redact.dress import compiled
from evalgate.redact.placeholders import MARK, PLACEHOLDER, is_numbered, kind_of, only_kinds, placeholders_in

_MOST_TRIES = 1000


def placeholders_of(value: Any) -> list[str]:
    return placeholders_in(canonical(value).decode())


def renamed(value: Any, names: Mapping[str, str]) -> Any:
    """A JSON value with other placeholders."""
    text = canonical(value).decode() if names else ""
    if MARK not in text:
        return value
    return json.loads(compiled(PLACEHOLDER).sub(lambda found: names.get(found[0], found[0]), text))


def paired_by_place(new: Any, stored: Any, fresh: Collection[str]) -> dict[str, str]:
    """If the values differ only in placeholders, the stored one that stands where each fresh one does."""
    new_text, stored_text = canonical(new).decode(), canonical(stored).decode()
    if only_kinds(new_text) != only_kinds(stored_text):
        return {}
    placeholder = compiled(PLACEHOLDER)
    pairs = zip(placeholder.findall(new_text), placeholder.findall(stored_text), strict=True)
    return {one: other for one, other in pairs if one in fresh and _fits_any_value(other)}


def possible_pairings(fresh: Sequence[str], stored: Sequence[str]) -> Iterator[dict[str, str]]:
    """Each way in which fresh placeholders may be stored ones of their kind, beginning with that in order."""
    stored = [placeholder for placeholder in stored if _fits_any_value(placeholder)]
    kinds = list(dict.fromkeys(map(kind_of, stored)))
    return islice(_pairings(fresh, stored, kinds), _MOST_TRIES)


def _pairings(fresh: Sequence[str], stored: Sequence[str], kinds: Sequence[str]) -> Iterator[dict[str, str]]:
    if not kinds:
        yield {}
        return
    candidates = [placeholder for placeholder in fresh if kind_of(placeholder) == kinds[0]]
    wanted = [placeholder for placeholder in stored if kind_of(placeholder) == kinds[0]]
    for chosen in permutations(candidates, min(len(candidates), len(wanted))):
        for rest in _pairings(fresh, stored, kinds[1:]):
            yield dict(zip(chosen, wanted, strict=False)) | rest


def _fits_any_value(placeholder: str) -> bool:
    """A hashed one stands for just one value."""
    return is_numbered(placeholder) or placeholder == only_kinds(placeholder)
