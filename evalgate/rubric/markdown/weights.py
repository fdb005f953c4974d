"""Where a weight stands in a line of text.

Inside a sentence `(2019)` or `(5%)` is part of the text, so a bare number is a weight only at an end or after a name.
"""

import re

from evalgate.files.source import Record

_NUMBER = r"[-+−–]?\d{0,9}[.,]?\d{1,9}"
_SMALL_NUMBER = r"(?:[-+−]?\d{0,2}[.,]\d+|[-+−]?\d{1,2}|100)"

# `(weight 2)` or `[3 points]` anywhere, or `weight: 2` at the end.
NAMED = re.compile(
    rf"(?i)[(\[](?:(?:weight|points|w) ?[:=]? ?({_NUMBER} ?%?)|({_NUMBER}) ?(?:points?|pts?))[)\]]"
    rf"|\b(?:weight|points) ?[:=] ?({_NUMBER} ?%?)\.?$"
)
# `(3) Text`, `- 40%: Text` or `+3 Text`.
LEADING = re.compile(rf"^(?:[(\[]({_NUMBER} ?%?)[)\]]|[-–—] ({_NUMBER} ?%)(?=: |$)|([-+−]\d\d?):? (?=[A-Z]))")
# `Text (3)`.
TRAILING = re.compile(rf"[(\[]({_SMALL_NUMBER} ?%?)[)\]]\.?$")
# `Text — 3 points` or `Text, weight 3`.
SET_OFF = re.compile(
    rf"(?i)(?:^|^[-–—] |[,:] | [-–—] )(?:weight ({_NUMBER} ?%?)|({_NUMBER}) ?(?:points?|pts?))(?=\.?$|: )"
)
# `Name: 60%`.
SHARE = re.compile(rf"(?::| [-–—]) ({_SMALL_NUMBER} ?%)$")
# `Name (40%): ` or `Name - 40%: `, before the text.
AFTER_A_NAME = re.compile(
    rf"(?P<name>[^:()]{{1,40}}?)"
    rf"(?: ?\((?P<in_brackets>{_SMALL_NUMBER} ?%?)\)| [-–—] (?P<share>{_SMALL_NUMBER} ?%))(?:: | [-–—] )"
)


def take_weight(record: Record, text: str, *places: re.Pattern[str]) -> str:
    """Move a weight from the first of these places that has one into the record, and return the rest of the text."""
    for place in places:
        if match := place.search(text):
            record["weight"] = next(group for group in match.groups() if group)
            return (text[: match.start()].rstrip() + text[match.end() :]).strip()
    return text
