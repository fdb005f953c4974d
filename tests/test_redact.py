import base64
import hashlib
import json
import random
import re
import string
import uuid

import pytest

from evalgate.redact import Redactor
from tests.pack.planted import CARD, PASSWORD, SECRETS, luhn_completed

PLACEHOLDER = r"\[redacted-[a-z]+-[0-9a-f]+\]"
redact = Redactor()


@pytest.mark.parametrize("kind", SECRETS)
@pytest.mark.parametrize(
    "around",
    ["{}", "Use {}, thanks.", "`{}`", "请用{} 谢谢", "({})", "line\n{}\nline", "É line\n" * 400 + "{}"],
    ids=range(7),
)
def test_a_secret_of_each_kind_goes(kind, around):
    text, secret = SECRETS[kind]
    redacted = redact.text(around.format(text))
    assert re.fullmatch(re.escape(around.format(text.replace(secret, "@@"))).replace("@@", PLACEHOLDER), redacted)
    assert redact.text(redacted) == redacted


@pytest.mark.parametrize("kind", ["email", "card", "openai", "jwt"])
def test_text_without_spaces_keeps_its_words(kind):
    assert re.fullmatch(f"请用{PLACEHOLDER}谢谢", redact.text(f"请用{SECRETS[kind][0]}谢谢"))


@pytest.mark.parametrize("kind", SECRETS)
def test_a_secret_inside_json_text_goes(kind):
    text, secret = SECRETS[kind]
    redacted = redact.text(json.dumps({"log": json.dumps({"line": "first\n" + text})}))
    assert secret[-45:-30] not in redacted if kind == "private key" else secret not in redacted
    assert "first" in json.loads(json.loads(redacted)["log"])["line"]


@pytest.mark.parametrize(
    "key", ["password", "Password", "db_password", "newPassword", "api_key", "X-Api-Key", "client_secret", "pass"]
)
def test_a_field_name_shows_a_secret(key):
    redacted = redact.value({"user": "ada", key: "open sesame"})
    assert redacted["user"] == "ada"
    assert re.fullmatch(PLACEHOLDER, redacted[key])


@pytest.mark.parametrize(
    "given",
    [
        "Cookie: theme=dark; sid=hunter22",
        "<wsse:Password>hunter22</wsse:Password>",
        "curl -u admin:hunter22 https://example.com",
        "**Password:** hunter22",
        "Your password: `hunter22`",
        "DB_PASSWORD=a&hunter22",
        '{"pass": "hunter22", "api_keys": ["hunter22"], "password_confirmation": "hunter22"}',
        {"name": "X-Api-Key", "value": "hunter22"},
    ],
)
def test_other_places_show_a_secret(given):
    redacted = redact.value(given)
    assert "hunter22" not in str(redacted)
    assert redact.value(redacted) == redacted


def test_json_text_stays_json_and_keeps_its_layout_where_it_can():
    value = {"cvv": 123, "to": "ada@example.com"}
    assert json.loads(redact.value(json.dumps(value))) == redact.value(value)
    assert redact.value('{ "to":"ada@example.com" }') == f'{{ "to":"{redact.text("ada@example.com")}" }}'


def test_a_password_in_a_url_ends_at_the_next_parameter():
    assert redact.text("/in?password=hunter22&page=2") == f"/in?{redact.text('password=hunter22')}&page=2"


def test_numbers_and_nested_values_under_secret_names_go():
    redacted = redact.value({"passcode": 482913, "password": {"old": "abc", "new": ["def"]}, "card": int(CARD)})
    assert len(re.findall(PLACEHOLDER, json.dumps(redacted))) == 4


def test_a_value_has_one_placeholder_wherever_it_stands():
    key = SECRETS["openai"][1]
    assert redact.value({"api_key": key})["api_key"] == redact.text(key)
    assert redact.value({"authorization": f"Bearer {key}"})["authorization"] == f"Bearer {redact.text(key)}"
    assert redact.value({"password": PASSWORD})["password"] in redact.text(f"ftp://ada:{PASSWORD}@files.example.com")
    assert redact.value(int(CARD)) == redact.text(CARD)


def test_different_values_stay_different():
    rng = random.Random(1)
    values = {f"user{n}@example.com" for n in range(500)}
    values |= {luhn_completed(f"411111{rng.randrange(10**9):09}") for _ in range(100)}
    assert len({redact.text(value) for value in values} - values) == len(values)


def test_a_guessable_value_is_not_behind_a_quick_hash():
    for value, redacted in ((CARD, redact.text(CARD)), (PASSWORD, redact.text(f"password={PASSWORD}"))):
        assert hashlib.sha256(value.encode()).hexdigest()[:12] not in redacted


@pytest.mark.parametrize(
    "text",
    [
        "case-830a112dd507 INC-2041 tr-checkout-2041 call_oIHazX6yQrB8hUwl4cRilFKj chatcmpl-289244f3ab32",
        "1798873231637335645 1758026593210 1771237534577907 0.4111111111111111 4111111111111111.5",
        "order 4111111111111112, phone +1 415 555 0100, ISBN 978-3-16-148410-0, on 2027-01-02",
        "git@github.com:org/repo.git left-pad@1.3.0 logo@2x.png @mention https://example.com:8080/a?page=2",
        "task-management-system-v2-rollout sk-learn-is-a-library-2024 risk-assessment-0123456789ABCDEF",
        "Forgot your password? The password is wrong. Reset password: use the link. Bearer tokens expire.",
        "max_tokens: 4096, token: the, password: null, password: ********, api_key=${API_KEY}, Basic training",
        "tests/test_password.py::test_secret::test_api_key[reset-password]",
        "**Password:** Minimum 8 characters. Cookie: chocolate chip. <password></password> curl -u admin",
        "next_page_token=CAESBwoFYWJjZGU1234567",
    ],
)
def test_ordinary_text_survives(text):
    assert redact.text(text) == text


def test_random_ids_and_hashes_survive():
    rng = random.Random(2)
    ids = [str(uuid.UUID(int=rng.getrandbits(128))) for _ in range(2000)]
    ids += [rng.randbytes(size).hex() for size in (16, 20, 32) for _ in range(1000)]
    ids += [base64.b64encode(rng.randbytes(16)).decode() for _ in range(1000)]
    ids += [repr(rng.random()) for _ in range(1000)]
    assert redact.text("\n".join(ids)) == "\n".join(ids)


def test_ordinary_fields_survive():
    value = {"token": "eyJ...redacted", "tokens": 1234, "passed": True, "pass": 1, "key": "a", "order_id": int(CARD)}
    assert redact.value(value | {"span_id": CARD, "secret": None}) == value | {"span_id": CARD, "secret": None}


def test_patterns_can_be_added_and_allowed():
    custom = Redactor([r"CUST-\d+", r"\d{4}"], [r".*@shop\.example"])
    redacted = custom.text("CUST-12 wrote from ada@example.com to help@shop.example")
    assert re.fullmatch(rf"{PLACEHOLDER} wrote from {PLACEHOLDER} to help@shop\.example", redacted)
    assert custom.text(redacted) == redacted
    assert Redactor(allow=["changeme"]).value({"password": "changeme"}) == {"password": "changeme"}


def test_a_pattern_that_matches_nothing_at_all_changes_nothing():
    assert Redactor(["x*"]).text("abc") == "abc"


def test_any_mixture_is_idempotent_and_keeps_its_backticks():
    rng = random.Random(3)
    pieces = [text for text, _ in SECRETS.values()] + list(string.punctuation + " \n")
    pieces += ["password", "token", "Bearer ", "Basic ", "://", "abc", "1234", ": ", "\\n", '"']
    for _ in range(1500):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 7)))
        once = redact.text(text)
        assert redact.text(once) == once
        assert once.count("`") == text.count("`")
        value = redact.value({rng.choice(["token", "password", "id", "note", text]): text})
        assert redact.value(value) == value
        written = redact.value(json.dumps({rng.choice(["token", "pass", "id", "cookie"]): text}))
        assert redact.value(written) == written


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "a@",
        "password=&",
        "cookie: a=",
        "curl -u ",
        "[",
        "a.",
        "4",
        "4111 ",
        "eyJ",
        "sk-",
        "password",
        "://a:",
        "-----BEGIN PRIVATE KEY",
    ],
)
def test_long_repetitive_text_comes_back(unit):
    text = unit * (100_000 // len(unit))
    assert redact.text(f"{text} ada@example.com key: 1").endswith(f" {redact.text('ada@example.com')} key: 1")


@pytest.mark.parametrize("gap", [".", "\u00a0", "\u202f"])
def test_a_card_is_found_whatever_stands_between_its_groups(gap):
    assert Redactor().text(f"Pay with {gap.join(['4242'] * 4)} now").startswith("Pay with [redacted-card-")
