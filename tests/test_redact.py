import base64
import gzip
import json
import random
import re
import string
import uuid

import pytest

from evalgate.redact import Redactor
from tests.pack.planted import CARD, SECRETS, luhn_completed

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


def test_a_key_has_one_placeholder_wherever_it_stands():
    key = SECRETS["openai"][1]
    assert redact.value({"api_key": key})["api_key"] == redact.text(key) != redact.text(key + "x")
    assert redact.value({"authorization": f"Bearer {key}"})["authorization"] == f"Bearer {redact.text(key)}"
    assert redact.value(int(CARD)) == redact.value(float(CARD)) == redact.text(CARD)


def test_in_a_record_equal_values_stay_equal_and_different_ones_different():
    rng = random.Random(1)
    values = {f"user{n}@example.com" for n in range(500)}
    values |= {luhn_completed(f"411111{rng.randrange(10**9):09}") for _ in range(100)}
    first, second = redact.value([sorted(values), sorted(values, reverse=True)])
    assert len(set(first) - values) == len(values)
    assert first == second[::-1]


def test_numbers_follow_neither_the_order_of_keys_nor_a_placeholder_that_is_there():
    value = {"to": "b@example.com", "cc": "a@example.com", "was": "[redacted-email-1]"}
    wanted = {"to": "[redacted-email-3]", "cc": "[redacted-email-2]", "was": "[redacted-email-1]"}
    assert redact.value(value) == redact.value(dict(sorted(value.items()))) == wanted


WORD, HEX = "Zt4!quillon9", "7be19c04d2a85f36e0b1c97d48f2a653"


@pytest.mark.parametrize(
    ("given", "secret"),
    [
        (f"<tr><th>Password</th><td>{WORD}</td></tr>", WORD),
        ("<table><tr><th>User</th><th>Password</th></tr>\n<tr><td>eve</td><td>tulips</td></tr></table>", "tulips"),
        ("| name | password | role |\n| --- | :-: | --- |\n| a | x9 | r |\n| eve | tulips | admin |", "tulips"),
        ("| setting | value |\n|---|---|\n| password | tulips |", "tulips"),
        ('user,password,role\n"Doe, J",tulips,admin', "tulips"),
        ("user\tpin\neve\t8264", "8264"),
        ("USER   PASSWORD\neve    tulips", "tulips"),
        ('<input value="tulips" class="wide" type="password">', "tulips"),
        ('Content-Disposition: form-data; name="password"\r\n\r\nopen sesame\r\n--b', "open"),
        ("user%3Deve%26password%3Dtulips", "tulips"),
        ("{&quot;password&quot;: &quot;tulips&quot;}", "tulips"),
        ("- name: DB_PASSWORD\n  value: tulips", "tulips"),
        (f"\x1b[1mapi_key\x1b[0m=\x1b[32m{HEX}\x1b[0m", HEX),
        (f"\x1b[31m{SECRETS['github'][1]}\x1b[0m", SECRETS["github"][1][4:]),
        (f"_{SECRETS['openai'][1]}_", SECRETS["openai"][1][8:]),
        ("pass\u200bword: tulips", "tulips"),
        ("carol&#64;northwind.example", "northwind"),
        ("carol\\_jones@northwind.example", "carol"),
        ("carol＠northwind.example", "northwind"),
        ("password=tu**li%20ps", "ps"),
        (f"Password:\n{WORD}", WORD),
        ("password=`tulips`", "tulips"),
        (f"The password for the admin account is {WORD}.", WORD),
        (f"Kennwort： {WORD}", WORD),
        (f"密码是{WORD}", WORD),
        (f'page.fill("#password", "{WORD}")', WORD),
        (f"API key: {HEX}", HEX),
        (f"export SEARCH_SERVICE_KEY='{HEX}'", HEX),
        (f'os.environ["SERVICE_TOKEN"] = "{HEX}"', HEX),
        ("exp 12/28 cvc 737", "737"),
        ("my passcode's 8841", "8841"),
        ("mysql -u root -ptulips shop", "tulips"),
        ("redis://app:tu/lips@cache:6379/0", "lips"),
        ({"headers": [["Accept", "*/*"], ["X-Api-Key", HEX]]}, HEX),
        ({"argv": ["login", "--password", "tulips"]}, "tulips"),
        ({"Name": "password", "Value": "open sesame"}, "open"),
        ({"action": "type", "selector": "input[name=password]", "text": "tulips"}, "tulips"),
        ({"what": "password", "typed": WORD}, WORD),
        ({"columns": ["user", "password"], "rows": [["eve", "tulips"]]}, "tulips"),
        ([["user", "role", "password"], ["eve", "admin", "tulips"]], "tulips"),
        ("–".join(["4242"] * 4), "4242"),
        ({"card_number": "1234 5678 9012 3456"}, "5678"),
        ("Mobile: (020) 7946 0958", "7946"),
        ("ring +44 20 7946 0958", "7946"),
        ("call me at 415-555-0132", "0132"),
        ({"homePhone": 4155550132}, "0132"),
        ("pay to GB82 WEST 1234 5698 7654 32 TODAY", "5698"),
        ("my PIN is 8264, thanks", "8264"),
        ({"pin": 8264}, "8264"),
        ("Social Security Number: 219-09-9999", "219"),
        ("Driver's license no. D1234567", "1234567"),
        ("your verification code is 482913", "482913"),
        ({"securityAnswer": "Rex the dog"}, "Rex"),
        ({"national_id": "QQ123456C"}, "123456"),
    ],
)
def test_a_secret_is_seen_through_its_dress(given, secret):
    redacted = redact.value(given)
    assert secret not in json.dumps(redacted)
    assert redact.value(redacted) == redacted
    assert list(redact.suspects(["plain", given, "plain"])) == [1]


def test_the_dress_itself_stays():
    assert redact.text("\x1b[1mpin\x1b[0m: <b>8264</b>") == "\x1b[1mpin\x1b[0m: <b>[redacted-secret-1]</b>"


def test_a_secret_found_once_goes_wherever_it_recurs():
    given = {"a": "eve/tulips, not tulipsy", "b": "t=8264 of 182640", "c": f"x{WORD}x", "tulips": "z"}
    redacted = redact.value(given | {"login": {"password": "tulips", "pin": 8264, "secret": WORD}})
    password, pin, secret = redacted.pop("login").values()
    assert redacted == {
        "a": f"eve/{password}, not tulipsy",
        "b": f"t={pin} of 182640",
        "c": f"x{secret}x",
        "tulips": "z",
    }


def test_many_secrets_recur_too():
    redacted = redact.value([{"password": f"word{n}x", "log": f"sent word{n}x"} for n in range(700)])
    assert all(each["log"] == f"sent {each['password']}" for each in redacted)


@pytest.mark.parametrize(
    "value",
    [
        {"role": "tool", "name": "reset_password", "content": "done"},
        {"required": ["password", "username"], "properties": {"password": {"type": "string"}}},
        {"key": "gen_ai.prompt.0.content", "value": {"stringValue": "Hello"}},
        {"cache_key": HEX, "idempotencyKey": HEX, "next_page_token": HEX, "max_tokens": 4096},
        {"pin": True, "phone": "iPhone 15", "mobile": 2024, "pass": "FAIL"},
        "if api_key:\n    use(it)\n    other(thing)",
        "GPIO pin 13, +1 000 000 visitors, at 10:00+00:00, GB00 WEST 1234 5698 7654 32, order 415-555-0132",
        "http://localhost:8080/users/@me and the password reset at https://example.com/r2",
        '["Enter password:", "ok"]',
        ["pass: 12 of 40", "id,pass,score\na,0.75,1\nb,PASSED,1"],
        ["password_reset_001", "pin_1001", "otp-123456", "phone/5550132", "test_password[abc123]", "secret_leak01"],
        ["test_auth.py::test_password::case_001", "reset password [gpt-4o]", "leak the secret~1a2b3c4d"],
    ],
)
def test_what_only_looks_secret_survives(value):
    assert redact.value(value) == value


@pytest.mark.parametrize("key", ["patterns", "allow"])
def test_a_pattern_cannot_hang_the_gate(cli, write, key):
    write("before.jsonl", [{"id": "a", "score": 1}])
    write("after.jsonl", [{"id": "a", "score": 0, "output": "password=" + "a" * 60}])
    write("evalgate.toml", f"[redact]\n{key} = ['(a|aa)+\\d']\n")
    result = cli("gate", "--run", "after.jsonl", "--baseline", "before.jsonl")
    assert (result.code, "takes too long" in result.err) == (2, True)


def test_published_texts_lose_nothing(reference_data):
    for path in sorted(reference_data.glob("text/*.gz")):
        rows = list(map(json.loads, gzip.decompress(path.read_bytes()).splitlines()))
        assert [row for row in rows if redact.value(row) != row] == []


@pytest.mark.parametrize(
    "text",
    [
        "case-830a112dd507 INC-2041 tr-checkout-2041 call_oIHazX6yQrB8hUwl4cRilFKj chatcmpl-289244f3ab32",
        "1798873231637335645 1758026593210 1771237534577907 0.4111111111111111 4111111111111111.5",
        "order 4111111111111112, ISBN 978-3-16-148410-0, on 2027-01-02",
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
        "password ",
        "password,",
        "| pin | 123 |\n",
        "<input ",
        "\\",
    ],
)
def test_long_repetitive_text_comes_back(unit):
    text = unit * (100_000 // len(unit))
    assert redact.text(f"{text} ada@example.com key: 1").endswith(f" {redact.text('ada@example.com')} key: 1")


@pytest.mark.parametrize("gap", [".", "\u00a0", "\u202f"])
def test_a_card_is_found_whatever_stands_between_its_groups(gap):
    assert Redactor().text(f"Pay with {gap.join(['4242'] * 4)} now").startswith("Pay with [redacted-card-")
