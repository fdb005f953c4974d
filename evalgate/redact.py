"""Secrets and personal data become placeholders that depend only on the value, so that equal values stay equal."""

import binascii
import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

PLACEHOLDER = r"(\[redacted-[a-z]+-[0-9a-f]{12}\])"
# A value starts at the start of a word, or after an escape in JSON text or a URL.
_START = r"(?:(?<![A-Za-z0-9_])|(?<=\\[nrt])|(?<=%[23][0-9A-F]))"
_LETTERS = r"A-Za-z0-9\u00c0-\u052f"
_GUESSABLE_CHARS = 20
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
# Whatever stands under the first names is secret. Under the others, which have harmless uses, only what looks it.
_SECRET_NAMES = (
    r"pass(?:word|wd|phrase|code)|(?<![a-z])pwd|(?:db|smtp|user)_pass|secret(?:[_-]?access)?(?:[_-]?key)?"
    r"|(?:api|access|private|account|signing|subscription)[_-]?key|(?:access|refresh|auth|api|session|bearer)[_-]?token"
    r"|cv[vc]"
)
_TOKEN_NAMES = r"(?<!page)(?<!page_)(?<!next)(?<!next_)token|authorization|credentials?|[?&](?:key|sig|signature)"
_SECRET_HINTS = ("pass", "pwd", "secret", "key", "token", "cvv", "cvc", "cookie")
_TOKEN_HINTS = ("token", "authorization", "credential", "key", "sig")
_ASSIGNED = r"""(?:\\*["'])?[ \t]{0,40}(?::(?!:)|=>|=(?!=))[ \t]{0,40}"""
# In quotes, or bare up to a space or the next parameter of a URL.
_VALUE = (
    r"""(?:\\+"([^"\\`\n]+)|"((?:[^"\\`\n]|\\.)++)|'([^'`\n]+)"""
    r"""|([^\s"'`\\&{\[(<](?:[^\s"'`\\&<]|&(?![\w.%;\[\]-]{0,60}=))*(?<![,;.)}\]&])))"""
)
_NOT_SECRETS = frozenset(
    {"null", "none", "nil", "true", "false", "yes", "no", "undefined", "string", "str", "required", "redacted"}
    | {"bearer", "basic"}
)
_GAP = "[ .\u00a0\u202f-]"
_ISSUED_CARD = r"4\d{15}|4\d{12}|4\d{18}|(5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}"
_WORDS_ALIKE = bytes(ord("a" if chr(code).isalnum() or chr(code) in "_-" else " ") for code in range(256))
# A no-break space is `?` by the time that this is applied.
_DIGITS_ALIKE = bytes.maketrans(b"123456789-.?", b"000000000   ")


def _looks_random(value: str) -> bool:
    return len(value) >= 16 and " " not in value and not value.isdigit() and any(map(str.isdigit, value))


def _is_credential(value: str) -> bool:
    """After `Bearer` or `Basic`, as opposed to the next word of a sentence."""
    return re.fullmatch(r"[A-Za-z][a-z-]{0,18}|[A-Z]{,16}|[\d.-]{,16}", value) is None


def _is_basic_login(value: str) -> bool:
    return re.fullmatch(rb"[!-~]*:[ -~]+", binascii.a2b_base64(value[: len(value) // 4 * 4][:400])) is not None


def _is_secret(value: str) -> bool:
    return value.lower() not in _NOT_SECRETS and bool(value.strip("*•x. ")) and not value.startswith(("${", "{{"))


def _is_card(value: str) -> bool:
    digits = re.sub(r"\D", "", value)
    # Cards of 13 or 19 digits are so rare that such a run, without groups, is an id or a time.
    if not re.fullmatch(_ISSUED_CARD, digits) or (digits == value and len(digits) in (13, 19)):
        return False
    doubled = (sum(divmod(int(digit) << (place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return sum(doubled) % 10 == 0


class _Rule(NamedTuple):
    """The last group that matched is the value. The pattern is tried only where the lower-cased text has a hint."""

    hints: Sequence[str]
    pattern: str
    accept: Callable[[str], bool] = bool
    # The pattern is slow to fail, and cannot match unless one of these is there too.
    needs: Sequence[str] = ("",)


# The shapes of values that give themselves away. No unbounded repeat here can be retried, so time stays linear.
_SHAPES = {
    "privatekey": _Rule(
        ("key",),
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:[^`-]|-(?!----))*+-----END [A-Z ]{0,30}-----|(?:(?:\s|\\+[nr])*+[\w+/=]{16,}+)*+))",
        needs=("private key",),
    ),
    "jwt": _Rule(("eyj",), rf"(?<!-){_START}(eyJ[\w-]{{12,}}+\.[\w-]{{2,}}+\.[\w-]*+(?:\.[\w-]{{16,}}+){{0,2}})"),
    "key": _Rule(
        [prefix.lower() for prefixes in _KEY_SHAPES for prefix in prefixes],
        _START + "({})".format("|".join(f"(?:{'|'.join(map(re.escape, p))}){rest}" for p, rest in _KEY_SHAPES.items())),
    ),
    # The first alternative steps over a URL's user and password, which end as an address does.
    "email": _Rule(
        ("@", "%40"),
        rf"://[^\s/:@]{{0,200}}+:[^\s/]{{1,200}}@|(?:(?<![{_LETTERS}_\\%])|(?<=\\[nrt])|(?<=%[23][0-9A-F]))"
        rf"(?!git@)([{_LETTERS}_](?:[{_LETTERS}_.+-]|(?<=[A-Za-z])'(?=[A-Za-z])){{0,63}}+(?:@|%40)"
        rf"(?:[{_LETTERS}-]{{1,63}}+\.){{1,8}}(?!(?:png|jpe?g|gif|svg|webp)\b)[A-Za-z\u0400-\u04ff]{{2,24}})",
    ),
    # Its hints are looked for in the text with every digit as 0. The look-ahead lets candidates overlap.
    "card": _Rule(
        ("0000000000000", "0000 0000 0000 0", "0000 000000 0000"),
        rf"(?=[2-6])(?<!\d[.-])(?<![0-9a-f]{{4}}-){_START}"
        rf"(?=(\d{{13,19}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}|(?:\d{{4}}{_GAP}){{3}}(?:\d{{4}}|\d))(?!\w|[.-]\d))",
        _is_card,
    ),
}
# Values that only their surroundings give away.
_CONTEXTS = (
    _Rule(("@",), r"://[^\s/:@`]{0,200}+:([^\s/`\"]{1,200})@", _is_secret),
    _Rule(("bearer",), r"(?i:bearer)(?: {1,4}|%20)([\w.~+/=-]{5,}[\w=])", _is_credential),
    _Rule(("authorization",), r"(?i:authorization[^\w\n]{1,8}(?:basic|token) )([\w.~+/=-]{8,})"),
    _Rule(("basic ",), r"Basic ([A-Za-z0-9+/]{8,}+={0,2})", _is_basic_login),
    # A short word with more words after it is a sentence: "forgot your password: use this link".
    _Rule(_SECRET_HINTS, rf"(?i:{_SECRET_NAMES}){_ASSIGNED}(?!(?<=: )[A-Za-z]{{1,6}} [a-z]){_VALUE}", _is_secret, ":="),
    # Markdown, XML, a header and a command line.
    _Rule(
        ("pass", "key"),
        r"(?i:password|api key)(?:\*\*:|:\*\*|:(?= `)) `?([^\s`]{6,}+)",
        lambda value: _is_secret(value) and not value.rstrip(".,").isalpha(),
        needs=("**", "`"),
    ),
    _Rule(_SECRET_HINTS, rf"<(?:\w{{1,20}}:)?(?i:{_SECRET_NAMES})>([^<`\n]{{1,200}})</", _is_secret, ("</",)),
    _Rule(("cookie",), r"(?i:cookie): {0,4}([\w.-]{1,60}=[^\s;`\"'\\]++(?:; ?[\w.-]{1,60}=[^\s;`\"'\\]*+)*+)"),
    _Rule(("curl ",), r" (?:-u|--user) [\"']?[^\s:`]{1,100}+:([^\s`\"'\\]{1,200})", _is_secret),
    _Rule(_TOKEN_HINTS, rf"(?i:{_TOKEN_NAMES}){_ASSIGNED}{_VALUE}", _looks_random, ":="),
    _Rule(
        ("pass",),
        rf"(?i:--password|password (?:is|was|to):?) (?=[\"']|[A-Za-z]{{0,40}}[\d@#$%^*_]){_VALUE}",
        needs=("--password", "password is", "password was", "password to"),
    ),
)
_CARD, _LONG_RULES = _SHAPES["card"], (_SHAPES["jwt"], _SHAPES["key"])
_WORD_RULES = (_SHAPES["privatekey"], _SHAPES["email"], *_CONTEXTS)
_WORD_HINTS = tuple({hint: None for rule in _WORD_RULES for hint in rule.hints})


class Redactor:
    """Replaces what `patterns` and the built-in patterns match, unless an `allow` pattern matches all of it."""

    def __init__(self, patterns: Sequence[str] = (), allow: Sequence[str] = ()) -> None:
        self._patterns, self._allow = list(map(re.compile, patterns)), list(map(re.compile, allow))
        # Keys, tool names and statuses come again and again.
        self._short_string = lru_cache(maxsize=4096)(self._string)

    def text(self, text: str) -> str:
        rules = _hinted(text)
        if not rules and not self._patterns:
            return text
        # What is left between placeholders is looked at again, so that a second call has nothing to change.
        done: list[str] = []
        waiting = _compiled(PLACEHOLDER).split(text)[::-1] if "[redacted-" in text else [text]
        while waiting:
            piece = waiting.pop()
            parts = self._split(piece, rules if piece is text else _hinted(piece)) if piece else []
            if len(parts) > 1:
                waiting += parts[::-1]
            else:
                done += piece, waiting.pop() if waiting else ""
        return "".join(done)

    def texts(self, texts: Sequence[str]) -> Sequence[str]:
        """`text` for each of many names. Where none has anything to redact, this is the same sequence."""
        # A user's pattern may be anchored, and so match a name alone but not among others.
        joined = "\n".join(texts)
        if not self._patterns and self.text(joined) == joined:
            return texts
        redacted = [self.text(text) for text in texts]
        return texts if redacted == list(texts) else redacted

    def value(self, value: Any) -> Any:
        """A JSON value, in which a key can also show that what it holds is secret."""
        return value if isinstance(value, dict | list) and self.is_clean(value) else self._value(value, None)

    def is_clean(self, value: Any) -> bool:
        """A quick look at a whole value or model. False only means that it may hold something to redact."""
        import msgspec

        try:
            return not self._patterns and not _hinted(msgspec.json.encode(value, enc_hook=_plain).decode())
        except (TypeError, UnicodeError):
            return False

    def _value(self, value: Any, role: str | None) -> Any:
        if isinstance(value, str):
            if role is not None:
                return self._field(value, role)
            return self._short_string(value) if len(value) < 100 else self._string(value)
        if isinstance(value, dict):
            return self._object(value, None if role == "id" else role)
        if isinstance(value, list | tuple):
            return [self._value(member, role) for member in value]
        if type(value) is int and (value > 99 if role == "secret" else role != "id" and 10**13 < value < 10**16):
            redacted = self._value(str(value), role)
            return value if redacted == str(value) else redacted
        return value

    def _object(self, members: dict[Any, Any], inherited: str | None) -> dict[Any, Any]:
        # Headers, forms and environments come as {"name": "password", "value": ...}.
        name = members.get("name") or members.get("key")
        return {
            self._value(key, None): self._value(
                member, _role(name if key == "value" and isinstance(name, str) else key) or inherited
            )
            for key, member in members.items()
        }

    def _string(self, text: str) -> str:
        """JSON text loses what its parsed value would, and is written anew only if the text's own rules miss that."""
        redacted = self.text(text)
        if (parsed := _parsed(text)) is None or (wanted := self.value(parsed)) in (parsed, _parsed(redacted)):
            return redacted
        return self.text(json.dumps(wanted, ensure_ascii=False))

    def _field(self, value: str, role: str) -> str:
        if role == "id":
            return value if value.isdigit() and not self._patterns else self.text(value)
        if _compiled(PLACEHOLDER).fullmatch(value):
            return value
        scheme = re.match(r"(?i)(bearer|basic|token) +", value)
        if scheme and role == "token":
            return scheme[0] + self._field(value[scheme.end() :], "secret")
        secret = _is_secret(value) if role == "secret" else _looks_random(value)
        if secret and not self._allowed(value):
            return _placeholder(value)
        redacted = self.text(value)
        # A placeholder can make the rest look random.
        return redacted if redacted == value else self._field(redacted, role)

    def _split(self, text: str, rules: list[_Rule]) -> list[str]:
        """Text and placeholders by turns. Matches that overlap become one."""
        spans: list[list[int]] = []
        for start, end in sorted(self._spans(text, rules)):
            if start == end or self._allowed(text[start:end]):
                continue
            if spans and start < spans[-1][1]:
                spans[-1][1] = max(spans[-1][1], end)
            else:
                spans.append([start, end])
        parts: list[str] = []
        done = 0
        for start, end in spans:
            parts += text[done:start], _placeholder(text[start:end])
            done = end
        return [*parts, text[done:]]

    def _spans(self, text: str, rules: list[_Rule]) -> Iterator[tuple[int, int]]:
        for pattern in self._patterns:
            yield from (found.span() for found in pattern.finditer(text))
        has = _finder(lower := _lower(text))
        for rule in rules:
            if any(map(has, rule.needs)):
                whole = len(text) < _LONG_CHARS or rule is _SHAPES["privatekey"]
                lines = [(0, len(text))] if whole else _lines(_digits(lower) if rule is _CARD else lower, rule.hints)
                for start, end in lines:
                    for found in _compiled(rule.pattern).finditer(text, start, end):
                        if found.lastindex and rule.accept(found[found.lastindex]):
                            yield found.span(found.lastindex)

    def _allowed(self, value: str) -> bool:
        return any(pattern.fullmatch(value) for pattern in self._allow)


def _plain(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else str(value)


def _parsed(text: str) -> Any:
    import msgspec

    try:
        return msgspec.json.decode(text) if text.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def _hinted(text: str) -> list[_Rule]:
    """The rules worth trying. Looking for fixed words is many times quicker than any pattern."""
    has = _finder(lower := _lower(text))
    rules = list(_rules_for(*filter(has, _WORD_HINTS)))
    # Only a long word can be a key, which saves looking for each issuer's prefix.
    if "a" * 15 in lower.encode().translate(_WORDS_ALIKE).decode():
        rules += [rule for rule in _LONG_RULES if any(map(has, rule.hints))]
    if "0000" in (digits := _digits(lower)) and any(map(digits.__contains__, _CARD.hints)):
        rules.append(_CARD)
    return rules


def _lower(text: str) -> str:
    """In ASCII, with every character in its place."""
    return (text if text.isascii() else text.encode("ascii", "replace").decode()).lower()


def _digits(lower: str) -> str:
    return lower.encode().translate(_DIGITS_ALIKE).decode()


def _finder(text: str) -> Callable[[str], bool]:
    """In a long text, one absent letter rules a word out far sooner than a search for the word."""
    has = text.__contains__
    return has if len(text) < _LONG_CHARS else lambda word: all(map(has, word)) and has(word)


def _lines(text: str, hints: Sequence[str]) -> set[tuple[int, int]]:
    """The start and end of each line that has a hint."""
    lines = set()
    for hint in filter(_finder(text), hints):
        end = 0
        while (at := text.find(hint, end)) >= 0:
            end = text.find("\n", at) % (len(text) + 1)
            lines.add((text.rfind("\n", 0, at) + 1, end))
    return lines


@lru_cache(maxsize=256)
def _rules_for(*hints: str) -> list[_Rule]:
    return [rule for rule in _WORD_RULES if any(hint in rule.hints for hint in hints)]


@lru_cache(maxsize=4096)
def _role(key: object) -> str | None:
    """What a key says about its value."""
    written = str(key).strip()[-100:]
    name = written.lower().replace(" ", "_")
    if name == "id" or name.endswith(("_id", "_ids", ".id")) or written.endswith(("Id", "Ids", "ID")):
        return None if "card" in name else "id"
    if not any(hint in name for hint in (*_SECRET_HINTS, *_TOKEN_HINTS)):
        return None
    if _compiled(rf"(?:{_SECRET_NAMES}|^pass|cookie)s?(?:_?(?:confirm\w*|hash|\d))?$").search(name):
        return "secret"
    return "token" if _compiled(rf"(?:{_TOKEN_NAMES})$").search(name) else None


@lru_cache(maxsize=4096)
def _placeholder(value: str) -> str:
    import hashlib

    rules = _hinted(value)
    kind = next((kind for kind, rule in _SHAPES.items() if rule in rules and _has_shape(value, rule)), "secret")
    content = value.encode(errors="backslashreplace")
    if kind == "card" or (kind == "secret" and len(value) < _GUESSABLE_CHARS):
        # No key is shared between machines, so the cost of each guess is all that protects a short value.
        hashed = hashlib.scrypt(content, salt=b"evalgate", n=128, r=8, p=1)
    else:
        hashed = hashlib.sha256(content).digest()
    return f"[redacted-{kind}-{hashed[:6].hex()}]"


def _has_shape(value: str, rule: _Rule) -> bool:
    found = _compiled(rule.pattern).match(value)
    return found is not None and found[1] == value and rule.accept(value)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)
