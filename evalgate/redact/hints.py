"""A quick look for words that may be part of a secret's name. `names.py` decides whether they are."""

from functools import lru_cache
from itertools import filterfalse
from typing import Literal

from evalgate.redact.dress import compiled

PASSWORDS = "password passwd passphrase passcode passwort kennwort wachtwoord contrasena senha"
FOREIGN_PASSWORDS = ("пароль", "Пароль", "contraseña", "Contraseña", "密码", "密碼", "パスワード", "비밀번호")

# Every name has one of these words, so a text without any needs no closer look.
_HINTS = frozenset(("pw", "pwd", "pass", "passe", "auth", "sig", "signature", "authorization", "key", "keys"))
# The words that frame a value in `shapes.py` are looked for in the same pass.
_HINTS |= {"bearer", "basic", "curl", "mysql", "sshpass"}
_HINT_ENDINGS = (*PASSWORDS.split(), "secret", "cookie", "token", "credential", "cvv", "cvc")
_HINT_ENDINGS += ("apikey", "accesskey", "privatekey", "secretkey", "accountkey", "signingkey", "subscriptionkey")
# These are everyday words, and count only in a text that has a number.
_NUMBER_HINTS = (
    r"pin|pincode|t?otp|\w*phone(?:number)?|tel|telefono?|mobile|cell|fax|whatsapp|msisdn|ssn|nino|cpf|aadhaar|passport"
    r"|iban|card|cardnumber|creditcard"
)
# These count only before the second word of their name.
_FIRST_WORDS = r"security|verification|m?fa|social|national|tax|taxpayer|nhs|drivers?|bank|routing"
_SECOND_WORD = r"(?i:(?:'s)?[\W_]{0,3}(?:code|answer|security|insurance|id|num|licen|account))"
_LETTERS_ONLY = bytes(code if chr(code).isalpha() and code < 128 else 32 for code in range(256))
_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"000000000")
WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"

# The runs of letters that are known to be no hint. Most texts have no others.
_PLAIN_RUNS: set[bytes] = set()
_MOST_PLAIN_RUNS = 100_000


def hint_words(text: str, encoded: bytes) -> list[str]:
    """The text's runs of letters that may be part of a name, as they are spelt there."""
    words = [] if text.isascii() else list(filter(text.__contains__, FOREIGN_PASSWORDS))
    runs = set(filterfalse(_PLAIN_RUNS.__contains__, encoded.translate(_LETTERS_ONLY).split()))
    if len(_PLAIN_RUNS) > _MOST_PLAIN_RUNS:
        _PLAIN_RUNS.clear()
    of_numbers: list[str] = []
    for run in runs:
        kind = _kind_of_hint(run)
        if kind is None:
            _PLAIN_RUNS.add(run)
        elif kind == "number":
            of_numbers.append(run.decode())
        elif kind == "secret" or compiled(run.decode() + _SECOND_WORD).search(text):
            words.append(run.decode())
    if of_numbers and b"000" in encoded.translate(_DIGITS_ALIKE, b" -.?"):
        words += of_numbers
    return words


@lru_cache(maxsize=4096)
def _kind_of_hint(letters: bytes) -> Literal["secret", "number", "first"] | None:
    run = letters.decode()
    is_one_word = run[1:].islower() or run.isupper()
    words = [run.lower()] if is_one_word else [word.lower() for word in compiled(WORD).findall(run)]
    for word in words:
        # `tokens` are nearly always counted.
        if word in _HINTS or (word != "tokens" and word.removesuffix("s").endswith(_HINT_ENDINGS)):
            return "secret"
    if any(map(compiled(_FIRST_WORDS).fullmatch, words[:-1])):
        return "secret"
    if compiled(_FIRST_WORDS).fullmatch(words[-1]):
        return "first"
    return "number" if any(map(compiled(_NUMBER_HINTS).fullmatch, words)) else None
