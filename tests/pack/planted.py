"""Made-up secrets, put together at run time so that no scanner takes them for real."""

import base64
import random
import string

_RANDOM = random.Random(0)


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_RANDOM.choices(alphabet, k=length - 1)) + "7"


def luhn_completed(digits):
    total = sum(sum(map(int, str(int(digit) * (2 - place % 2)))) for place, digit in enumerate(reversed(digits)))
    return digits + str(-total % 10)


CARD = luhn_completed("4539" + noise(11, string.digits))
PASSWORD = "hunt" + "er2!x"
_FENCE = "-----{} RSA PRIVATE" + " KEY-----"
_BARE = {
    "openai": "sk-" + "proj-" + noise(48),
    "anthropic": "sk-" + "ant-api03-" + noise(80),
    "github": "gh" + "p_" + noise(36),
    "aws": "AK" + "IA" + noise(16, string.ascii_uppercase),
    "google": "AI" + "za" + noise(35),
    "slack": "xo" + "xb-" + noise(12, string.digits) + "-" + noise(24),
    "stripe": "sk_" + "live_" + noise(24),
    "jwt": "ey" + "J" + noise(30) + ".eyJ" + noise(40) + "." + noise(43),
    "private key": "\n".join([_FENCE.format("BEGIN"), noise(64), noise(64), _FENCE.format("END")]),
    "email": "ada.o'neil+shop@mail.example.co.uk",
    "card": CARD,
    "spaced card": " ".join(CARD[start : start + 4] for start in range(0, 16, 4)),
    "amex": "{}-{}-{}".format(*(lambda n: (n[:4], n[4:10], n[10:]))(luhn_completed("37" + noise(12, string.digits)))),
}
_FRAMED = {
    "bearer": ("Authorization: Bearer {}", noise(32)),
    "basic": ("Basic {}", base64.b64encode(b"ada:" + PASSWORD.encode()).decode()),
    "url": ("postgres://app:{}@db.example.com:5432/shop", "p@" + noise(8)),
    "query": ("https://example.com/v1?access_token={}&page=2", noise(20)),
    "assignment": ("DB_PASSWORD={}", PASSWORD),
    "quoted": ('"password": "{}"', "correct horse " + noise(5)),
    "prose": ("my password is {}", PASSWORD),
    "aws secret": ("aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
}
# By kind: a text, and the part of it that must go.
SECRETS = {kind: (secret, secret) for kind, secret in _BARE.items()}
SECRETS |= {kind: (frame.format(secret), secret) for kind, (frame, secret) in _FRAMED.items()}
