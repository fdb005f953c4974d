"""Values that give themselves away by their shape, or by a fixed frame such as a URL."""

import binascii
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from evalgate.redact.dress import compiled
from evalgate.redact.names import is_secret
from evalgate.redact.spans import Span

# A value starts at the start of a word, which may be in Markdown's italics.
_START = r"(?<![A-Za-z0-9])(?<![A-Za-z0-9]_)"
_END = r"(?![A-Za-z0-9]|_[A-Za-z0-9]|[.-]\d)"
_LETTERS = r"A-Za-z0-9\u00c0-\u052f"
_LONG_CHARS = 2000

# What follows the prefixes by which issuers mark their keys.
_KEY_SHAPES = {
    ("sk-", "pk-lf-"): r"(?=[\w-]{0,200}[0-9A-Z])(?=[\w-]{0,60}[^\W_]{12})[\w-]{16,}",
    ("sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "gsk_", "xai-", "pplx-", "hf_", "r8_"): r"[^\W_]{16,}",
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "npm_", "dop_v1_", "shpat_"): r"[^\W_]{20,}",
    ("github_pat_", "glpat-", "lsv2_", "nvapi-", "tvly-", "pcsk_", "pypi-AgE", "AIza", "GOCSPX-"): r"[\w-]{20,}",
    ("xoxb-", "xoxp-", "xoxa-", "xoxs-", "xoxr-", "xapp-"): r"[\w-]{10,}",
    ("AKIA", "ASIA"): r"[A-Z0-9]{16}\b",
    ("ya29.",): r"[\w.-]{20,}[\w-]",
    ("SG.",): r"[\w-]{16,}\.[\w-]{16,}",
    ("hooks.slack.com/services/",): r"[\w/]{20,}",
}
_KEY = "|".join(f"(?:{'|'.join(map(re.escape, prefixes))}){rest}" for prefixes, rest in _KEY_SHAPES.items())
_ISSUED_CARD = r"4\d{15}|4\d{12}|4\d{18}|(5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}"
_IBAN_COUNTRIES = {
    15: "NO",
    16: "BE",
    18: "DK FI FO GL NL",
    19: "MK SI",
    20: "AT BA EE KZ LT LU XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS",
    23: "AE GI IL",
    24: "AD CZ ES MD PK RO SA SE SK TN",
    25: "PT",
    26: "IS TR",
    27: "FR GR IT MC SM",
    28: "AL AZ BY CY DO HU LB PL",
    29: "BR EG QA UA",
    30: "JO KW MU",
    31: "MT",
}
_IBAN = "|".join(
    rf"(?:{countries.replace(' ', '|')})\d\d(?:[ -]?[A-Z0-9]){{{length - 4}}}"
    for length, countries in _IBAN_COUNTRIES.items()
)
_WORDS_ALIKE = bytes(ord("a" if chr(code).isalnum() or chr(code) in "_-./" else " ") for code in range(256))
# Any other dash or space is `?` by the time that this is applied.
_DIGITS_ALIKE = bytes.maketrans(b"123456789-.?(BCDEFGHIJKLMNOPQRSTUVWXYZ", b"000000000    " + b"A" * 25)


def _is_credential(value: str) -> bool:
    """After `Bearer` or `Basic`, as opposed to the next word of a sentence."""
    return re.fullmatch(r"[A-Za-z][a-z-]{0,18}|[A-Z]{,16}|[\d.-]{,16}", value) is None


def _is_basic_login(value: str) -> bool:
    return re.fullmatch(rb"[!-~]*:[ -~]+", binascii.a2b_base64(value[: len(value) // 4 * 4][:400])) is not None


def _is_card(value: str) -> bool:
    digits = re.sub(r"\D", "", value)
    # Cards of 13 or 19 digits are so rare that such a run, without groups, is an id or a time.
    if not re.fullmatch(_ISSUED_CARD, digits) or (digits == value and len(digits) in (13, 19)):
        return False
    return _luhn_sum(digits) % 10 == 0


def _luhn_sum(digits: str) -> int:
    total = 0
    for place, digit in enumerate(reversed(digits)):
        number = int(digit) * 2 if place % 2 else int(digit)
        total += number // 10 + number % 10
    return total


def _is_iban(value: str) -> bool:
    characters = re.sub("[ -]", "", value[4:] + value[:4])
    return int("".join(str(int(character, 36)) for character in characters)) % 97 == 1


def _is_phone(value: str) -> bool:
    is_amount = re.fullmatch(r"\+\d+\.\d+|\+\d{1,3}(?:[ .]\d{3})*[ .]000", value)
    return not is_amount and 10 <= sum(map(str.isdigit, value)) <= 15


class Shape(NamedTuple):
    """The last group that matched is the value. The pattern is tried only on lines that have a hint."""

    kind: str
    hints: Sequence[str]
    pattern: str
    accept: Callable[[str], bool] = bool


# No unbounded repeat here can be retried, so time stays linear.
_PRIVATE_KEY = Shape(
    "privatekey",
    ("private key",),
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^`-]|-(?!----))*+-----END [A-Z ]{0,30}-----|(?:\s*+[\w+/=]{16,}+)*+))",
)
_IN_LONG_WORDS = (
    Shape("jwt", ("eyj",), rf"(?<!-){_START}(eyJ[\w-]{{12,}}+\.[\w-]{{2,}}+\.[\w-]*+(?:\.[\w-]{{16,}}+){{0,2}})"),
    Shape(
        "key",
        [prefix.lower() for prefixes in _KEY_SHAPES for prefix in prefixes],
        f"{_START}({_KEY})",
    ),
)
_BY_WORDS = (
    _PRIVATE_KEY,
    # The first alternative steps over a URL's user and password, which end as an address does.
    Shape(
        "email",
        ("@",),
        rf"://[^\s/:@]{{0,200}}+:(?!\d+/)\S{{1,200}}@|(?<![{_LETTERS}_\\%])"
        rf"(?!git@)([{_LETTERS}_](?:[{_LETTERS}_.+-]|(?<=[A-Za-z])'(?=[A-Za-z])){{0,63}}+@"
        rf"(?:[{_LETTERS}-]{{1,63}}+\.){{1,8}}(?!(?:png|jpe?g|gif|svg|webp)\b)[A-Za-z\u0400-\u04ff]{{2,24}})",
    ),
    Shape(
        "secret", ("@",), r"://[^\s/:@`\"]{0,200}+:(?!\d+/)([^\s`\"@]{1,200}+(?:@[^\s/`\"@]{1,99}+){0,3})@", is_secret
    ),
    Shape("secret", ("bearer",), r"(?i:bearer) {1,4}([\w.~+/=-]{5,}[\w=])", _is_credential),
    Shape("secret", ("authorization",), r"(?i:authorization[^\w\n]{1,8}(?:basic|token) )([\w.~+/=-]{8,})"),
    Shape("secret", ("basic ",), r"Basic ([A-Za-z0-9+/]{8,}+={0,2})", _is_basic_login),
    Shape(
        "secret", ("cookie:",), r"(?i:cookie): {0,4}([\w.-]{1,60}=[^\s;`\"'\\]++(?:; ?[\w.-]{1,60}=[^\s;`\"'\\]*+)*+)"
    ),
    Shape(
        "secret",
        ("mysql ", "sshpass "),
        r"(?:sshpass -p ?|mysql [^\n]{0,200}?-(?<= -)p)[\"']?([^\s`\"'\\]{4,200})",
        is_secret,
    ),
    Shape("secret", ("curl ",), r" (?:-u|--user) [\"']?[^\s:`]{1,100}+:([^\s`\"'\\]{1,200})", is_secret),
)
# Their hints are looked for in the text with every digit as 0 and every capital as A.
_BY_DIGITS = (
    # The look-ahead lets candidates overlap.
    Shape(
        "card",
        ("0000000000000", "0000 0000 0000 0", "0000 000000 0000"),
        rf"(?=[2-6])(?<!\d[.-])(?<![0-9a-f]{{4}}-){_START}"
        rf"(?=(\d{{13,19}}|\d{{4}}[ .-]\d{{6}}[ .-]\d{{4,5}}|(?:\d{{4}}[ .-]){{3}}(?:\d{{4}}|\d)){_END})",
        _is_card,
    ),
    Shape("account", ("AA00",), rf"(?=[A-Z][A-Z]\d\d){_START}({_IBAN}){_END}", _is_iban),
    Shape(
        "phone",
        ("+0 ", "+00 ", "+000 ", "+0000000000"),
        rf"(?<![\w+/=)])(\+[1-9](?:[ ().-]{{0,2}}\d){{7,14}}){_END}",
        _is_phone,
    ),
    Shape(
        "phone",
        ("000) 000 0000", "000 000 0000"),
        rf"(?:(?=\()|\b(?i:call|text|reach|contact|dial)\b[a-zA-Z :]{{1,20}})"
        rf"(\(?[2-9]\d\d\)?[ .-]\d{{3}}[ .-]\d{{4}}){_END}",
    ),
)


def evident_shapes(encoded: bytes) -> list[Shape]:
    """Those that need no word, and are worth trying on a text in ASCII. Fixed hints are far quicker than a pattern."""
    shapes = []
    # Only a long word can be a key, which saves looking for each issuer's prefix.
    if long_words := _long_words(encoded):
        shapes += _hinted(_IN_LONG_WORDS, long_words)
    digits = encoded.translate(_DIGITS_ALIKE).decode()
    if "0000" in digits or "+" in digits:
        shapes += _hinted(_BY_DIGITS, digits)
    return shapes


def _long_words(encoded: bytes) -> str:
    alike = encoded.translate(_WORDS_ALIKE).decode() + " "
    words = []
    end = 0
    while (start := alike.find("a" * 15, end)) >= 0:
        end = alike.find(" ", start)
        words.append(encoded[start:end])
    return b" ".join(words).lower().decode()


def _hinted(shapes: Sequence[Shape], text: str) -> list[Shape]:
    """Each with just those of its hints that the text has."""
    hinted = []
    for shape in shapes:
        if hints := list(filter(text.__contains__, shape.hints)):
            hinted.append(shape._replace(hints=hints))
    return hinted


def shaped_values(text: str, encoded: bytes) -> Iterator[Span]:
    for shape in evident_shapes(encoded) + _hinted(_BY_WORDS, encoded.lower().decode()):
        for start, end in _places(shape, encoded):
            for found in compiled(shape.pattern).finditer(text, start, end):
                if found.lastindex and shape.accept(found[found.lastindex]):
                    yield *found.span(found.lastindex), shape.kind


def as_hinted(shape: Shape, encoded: bytes) -> str:
    """The text in the form in which the shape's hints are written."""
    is_number = any(shape.kind == other.kind for other in _BY_DIGITS)
    return (encoded.translate(_DIGITS_ALIKE) if is_number else encoded.lower()).decode()


def _places(shape: Shape, encoded: bytes) -> set[tuple[int, int]]:
    """The start and end of each line that has a hint."""
    if len(encoded) < _LONG_CHARS or shape.kind == _PRIVATE_KEY.kind:
        return {(0, len(encoded))}
    text = as_hinted(shape, encoded)
    lines = set()
    for hint in shape.hints:
        end = 0
        while (at := text.find(hint, end)) >= 0:
            end = text.find("\n", at)
            if end < 0:
                end = len(text)
            lines.add((text.rfind("\n", 0, at) + 1, end))
    return lines
