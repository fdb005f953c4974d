"""For an error about a missing field, the `--map` that probably mends it. A guess is offered, and never taken."""

import re
import shlex
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from evalgate.text import words

_LIKE_AN_ID = (r"\bid$", r"\b(?:idx|index|uid|uuid|key|no)$", r"\b(?:file|filename|image|text|question|prompt|input)\b")
_LIKE_GOLD = r"\b(?:human|gold|truth|expert|true|expected|label)\b"
# For each field, patterns for the names of its column, the likeliest first.
_LIKELY_NAMES = {
    "item_id": _LIKE_AN_ID,
    "output_id": _LIKE_AN_ID,
    "score": (
        r"\b(?:judge|llm|grader|auto)\b.*\b(?:score|label|rating|verdict|pass|grade)",
        r"\b(?:judge|llm|grader|pred|predicted|prediction)\b",
        r"\b(?:score|rating|verdict)\b",
    ),
}


def map_remedy(field: str, spare_keys: Collection[object], wants_gold: bool = False) -> str:
    names = sorted(map(str, spare_keys))
    for pattern in _LIKELY_NAMES.get(field, ()):
        for name in _matching(pattern, names)[:1]:
            maps = {field: name}
            golds = [other for other in _matching(_LIKE_GOLD, names) if other != name]
            if wants_gold and golds:
                maps["gold_score"] = get_close_matches(name, golds, 1, 0)[0]
            options = " ".join(f"--map {shlex.quote(f'{key}={path}')}" for key, path in maps.items())
            return f"Name the field that holds it, as with `{options}`"
    return f"Add it, or name the field that holds it with `--map {field}=FIELD`"


def _matching(pattern: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if re.search(pattern, " ".join(words(name)))]
