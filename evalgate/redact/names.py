"""What a name says about the value that goes with it, whether it is a key, a column or a label in a sentence."""

from collections.abc import Callable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from evalgate.redact.dress import compiled
from evalgate.redact.hints import FOREIGN_PASSWORDS, PASSWORDS, WORD, hint_words
from evalgate.redact.placeholders import MARK, PLACEHOLDER


class Tie(IntEnum):
    """How surely a value belongs to a name. The looser the tie, the more the value must look like a secret."""

    NEAR = 0  # password hunter22
    BESIDE = 1  # | password | letmein |
    ASSIGNED = 2  # "password": "open sesame"


class Role(NamedTuple):
    kind: str
    fits: Callable[[str, Tie], bool]
    is_number: bool = False


_NOT_SECRETS = frozenset(
    {"null", "none", "nil", "true", "false", "yes", "no", "undefined", "string", "str", "required", "redacted"}
    | {"bearer", "basic", "pass", "fail", "password", "optional", "n/a"}
)
_NOT_A_PASSWORD = (
    r"\w+://.*|[/~.#<].*|[\d:TZ./+-]+|\d+-?[a-z-]+|.*\w\(.*|[\w.-]+=.*|(?i:sha|aes|utf|base|argon)-?\d+\w*"
)
# In an eval, `pass` is more often a result.
_RESULT = r"(?i)\d{1,5}|[\d.]*[./%][\d.]*|passed|failed|ok|error|skip(?:ped)?|[ynpft]"


def is_secret(value: str, tie: Tie = Tie.ASSIGNED) -> bool:
    if value.lower() in _NOT_SECRETS or not value.strip("*•x.-: ") or value.startswith(("${", "{{", "YOUR_")):
        return False
    if tie == Tie.ASSIGNED:
        return value not in ("0", "1")
    if len(value.split()) > 1:
        return False
    if tie == Tie.BESIDE:
        return len(value) > 3
    if len(value) < 6 or not compiled(r"[\d@#$%^*]|!.").search(value):
        return False
    return value.isdigit() or not compiled(_NOT_A_PASSWORD).fullmatch(value)


def _looks_random(value: str, tie: Tie) -> bool:
    if tie == Tie.NEAR:
        return _is_key(value, tie)
    return len(value) >= 16 and " " not in value and not value.isdigit() and any(map(str.isdigit, value))


def _is_key(value: str, _: Tie) -> bool:
    """Much is called a key, so it takes a long mixture of letters and digits, and no path or file name."""
    if not compiled(r"[\w+/=~-]{16,}").fullmatch(value):
        return False
    runs = compiled(r"[^\W_]{12,}").findall(value)
    return any(not run.isalpha() and not run.isdigit() for run in runs)


def _number(kind: str, fewest_digits: int, most_digits: int) -> Role:
    def fits(value: str, _: Tie) -> bool:
        if not compiled(NUMBER).fullmatch(value) or compiled(r"\d{4}-\d\d-\d\d|\d+\.\d{1,2}|0\.\d+").fullmatch(value):
            return False
        return fewest_digits <= sum(map(str.isdigit, value)) <= most_digits

    return Role(kind, fits, is_number=True)


# Digits in groups, with the few capitals that a passport or an insurance number has.
NUMBER = r"(?:[A-Z]{1,5}[ -]?)?\+?\(?\d(?:[ ()./-]{0,3}\d|[A-Z]{1,4}\d){2,33}(?:[ -]?[A-Z](?![\w']| [a-z]))?"
SECRET = Role("secret", is_secret)
TOKEN = Role("secret", _looks_random)
# An id is left alone, though its digits may pass for a card's.
ID = Role("id", lambda value, tie: False)

_HARMLESS_KEYS = (
    "cache|idempotency|primary|foreign|sort|partition|range|hash|object|s3|file|public|publishable|row|group|dedup"
    "|dedupe|lookup|unique|issue|project|routing|message|item|record|case|run|trace|task|the|a|this|that|by|with"
)
# The endings of names, as lower-case words with a space before each. The first that fits counts.
_ROLES = {
    r"(?:cv[vc]|passcode)": Role(
        "secret", lambda value, tie: is_secret(value, tie) or (value.isdigit() and len(value) > 2)
    ),
    rf"(?:{PASSWORDS.replace(' ', '|')}|secret| pwd?| mot de passe"
    r"|(?: db| smtp| user| admin| mail| ftp| redis| mysql| proxy| login| auth) pass| pass (?:word|phrase|code)"
    r"|(?:api|access|private|account|signing|subscription|secret|encryption|master|license) ?key"
    r"|(?:access|refresh|auth|api|session|bearer) ?token| security answer)": SECRET,
    "^ pass": Role("secret", lambda value, tie: is_secret(value, tie) and not compiled(_RESULT).fullmatch(value)),
    "cookie": Role("secret", lambda value, tie: is_secret(value, tie) and not value.isalpha()),
    r"(?<!page)(?<!page )(?<!next)(?<!next )token|authorization|credential|[?&] (?:key|sig|signature)": TOKEN,
    rf" (?!(?:{_HARMLESS_KEYS}) key)\w+ key| auth": Role("secret", _is_key),
    r" (?:pin|pincode|otp|totp|(?:security|verification|2fa|mfa) code)": _number("secret", 3, 10),
    r"phone| (?:tel|telefon|telefono|mobile|cell|fax|whatsapp|msisdn)": _number("phone", 7, 15),
    r" (?:ssn|nino|cpf|aadhaar|passport|social security|social insurance|national insurance|nhs number"
    r"|(?:national|tax|taxpayer) (?:id|identity|identification)|drivers? (?:s )?licen[cs]e)": _number("id", 6, 18),
    r" iban| (?:bank account|routing number)": _number("account", 8, 32),
    r" (?:card ?(?:number|no|num)|credit ?card|debit card)": _number("card", 12, 19),
}
# Words that may follow without changing what a name means.
TRAILING = r"numbers?|num|no|nr|code|value|hash|plain(?:text)?|confirm(?:ation)?|field|input|prod|dev|test|old|new"
_ENDING = rf"(?: ?s)?(?: ?(?:{TRAILING}|\d+)){{0,2}}$"


@lru_cache(maxsize=4096)
def role_of(name: str) -> Role | None:
    if MARK in name:
        name = compiled(PLACEHOLDER).sub("x", name)
    name = name.strip()[-100:]
    # The digits stand in for a value, without which the names of numbers are no hint.
    if hint_words(name, name.encode("ascii", "replace") + b" 000") and (role := _role_by_ending(name)):
        return role
    return ID if _is_id(name) else None


def _role_by_ending(name: str) -> Role | None:
    if any(word in name[-12:] for word in FOREIGN_PASSWORDS):
        return SECRET
    words = compiled(rf"2[Ff][Aa]|[Ss]3|{WORD}|\d+|[?&](?=\w)").findall(name)
    spaced = " " + " ".join(words).lower()
    for pattern, role in _ROLES.items():
        if compiled(f"(?:{pattern}){_ENDING}").search(spaced):
            return role
    return None


def _is_id(name: str) -> bool:
    lower = name.lower()
    if "card" in lower:
        return False
    return lower == "id" or lower.endswith(("_id", "_ids", ".id", " id")) or name.endswith(("Id", "Ids", "ID"))


def role_named_by(value: object) -> Role | None:
    """The role of a value that is itself a name, such as a column's heading or a form field's selector."""
    if not isinstance(value, str) or len(value) > 60 or value.count(" ") > 3:
        return None
    role = role_of(value)
    # A tool or a topic, such as `reset_password`, is not the name of a value.
    if role in (None, ID) or compiled(r"(?i)\W*(?:reset|forgot|change|update|check|verify|validate)").match(value):
        return None
    return role
