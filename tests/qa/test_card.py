import re

import pytest
import yaml

from evalgate.errors import EvalgateError
from evalgate.qa.card import dataset_card

METADATA = """
title: "Support: tickets"
licence: Apache 2.0
language: [en, no]
Intended Use: Checking replies.
synthetic: no
sensors:
  wrist: [rgb, depth]
funding: None at all.
citation: |
  @misc{tickets, title={Tickets}}
"""


def test_a_card_says_what_it_was_told_and_counted(write, cli):
    write("data/test.jsonl", [{"id": index, "topic": "a|b" if index % 4 else "c"} for index in range(1200)])
    card = cli(
        "qa", "card", "init", "--metadata", write("m.yaml", METADATA), "--data", "data/test.jsonl", "--type", "robotics"
    ).out
    assert yaml.safe_load(card.split("---\n")[1]) == {
        "pretty_name": "Support: tickets",
        "license": "apache-2.0",
        "language": ["en", "no"],
        "size_categories": ["1K<n<10K"],
    }
    for text in (
        "| `test.jsonl` | 1,200 |",
        "`a\\|b` (900), `c` (300)",
        "## Intended Use\n\nChecking replies.\n",
        "## Data Status\n\nThe data is not synthetic.\n",
        "## Privacy\n\nNot provided.\n",
        "- **wrist:**\n  - rgb\n  - depth\n",
        "## Funding\n\nNone at all.\n",
        "```bibtex\n@misc{tickets, title={Tickets}}\n```\n",
    ):
        assert text in card


def test_nothing_is_assumed(cli):
    card = cli("qa", "card", "--dataset-name", "Mine", "--format", "json").json
    assert card["front_matter"] == {"pretty_name": "Mine"}
    assert set(card["sections"].values()) == {None}


def test_a_card_needs_no_metadata(cli, write):
    assert "# Dataset\n" in cli("qa", "card").out
    assert "# refunds\n" in cli("qa", "card", "--data", write("data/refunds.jsonl", [{"id": 1}])).out


def test_no_file_is_replaced_unasked(write, cli):
    readme = write("README.md", "mine")
    assert cli("qa", "card", "--dataset-name", "Mine").code == 0
    assert cli("qa", "card", "--dataset-name", "Mine", "-o", readme).code == 2
    assert readme.read_text() == "mine"
    assert cli("qa", "card", "--dataset-name", "Mine", "-o", readme, "--force").code == 0
    assert "# Mine" in readme.read_text()


def test_front_matter_from_the_hub_is_kept():
    card = dataset_card([{"pretty_name": "Cases", "license": ["MIT", "ours"], "size_categories": ["n<1K"]}])
    assert card.front_matter == {"pretty_name": "Cases", "license": ["mit", "other"], "size_categories": ["n<1K"]}


@pytest.mark.parametrize("format", ["markdown", "json"])
def test_a_card_is_redacted_but_for_what_the_config_allows(write, cli, format):
    write("evalgate.toml", "[redact]\nallow = ['data@example.com']\n")
    write("m.yaml", "title: Tickets\ncontact: data@example.com\ndescription: Ask ann@example.com.\n")
    write("d.jsonl", [{"author": "bob@example.com"}] * 2)
    card = cli("qa", "card", "--metadata", "m.yaml", "--data", "d.jsonl", "--format", format).out
    assert re.findall(r"\w+@example.com", card) == ["data@example.com"]
    assert card.count("[redacted-email-") == 2


def test_an_unclear_status_is_refused():
    with pytest.raises(EvalgateError, match=r"`synthetic` is `partly`\. Write true or false"):
        dataset_card([{"title": "Cases", "synthetic": "partly"}])
