import random
import re
from html.parser import HTMLParser

import click
import pytest
from cmarkgfm import Options, github_flavored_markdown_to_html

import evalgate
from evalgate.report.document import Bullets, Command, Document, Paragraph, Table
from evalgate.report.markdown import render_markdown
from evalgate.report.terminal import render_text
from evalgate.report.views.verdict import document as verdict_document

PIECES = [
    *("@team", "#12", "GH-12", "https://example.com/x", "www.example.com", "![i](//example.com/i.png)", "[a](b)"),
    *("<img src=x>", "</details>", "<!-- evalgate:. -->", "<!--", "`", "``", "```", "|", "\\|", "\\", "\n", "\r\n"),
    *("\n::error::x", "##[error]", "\x1b[2J", "**", "# ", "&#64;team", "$x$", " ", "\u202e", "text"),
]
OUR_TAGS = {
    "h2",
    "h3",
    "p",
    "ul",
    "li",
    "code",
    "pre",
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
    "details",
    "summary",
}


class Page(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.prose, self.in_code = [], "", False
        self.feed(github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, _):
        self.tags.append(tag)
        self.in_code = tag == "code"

    def handle_endtag(self, _):
        self.in_code = False

    def handle_data(self, data):
        self.prose += "" if self.in_code else data


def comment(text):
    base = [{"id": f"a{text()}", "score": 1, "output": text(), "tags": [f"t{text()}"]}]
    return verdict_document(
        evalgate.compare(base, [base[0] | {"score": 0, "input": text(), "output": text() + "y", "reason": text()}])
    )


@pytest.mark.parametrize("seed", range(150))
def test_model_output_stays_text(seed):
    generator = random.Random(seed)
    document = comment(lambda: "x" + "".join(generator.choices(PIECES, k=4)))
    markdown = render_markdown(document)
    hostile, plain = Page(markdown), Page(render_markdown(comment(lambda: "x")))
    # How many pieces a reply is cut into depends on its words.
    assert [tag for tag in hostile.tags if tag not in ("code", "strong")] == [
        tag for tag in plain.tags if tag not in ("code", "strong")
    ]
    assert hostile.prose.split() == plain.prose.split()
    assert "<!--" not in markdown
    assert not re.search(r"(?m)^\s*::|##\[|\u202e|\x1b", click.unstyle(render_text(document).replace("[2J", "")))


@pytest.mark.parametrize("seed", range(150))
def test_even_text_that_nobody_quoted_stays_text(seed):
    text = "".join(random.Random(seed).choices(PIECES, k=5))
    blocks = [Paragraph(text), Bullets([Paragraph(text)]), Table(["a", "b"], [[text, "end"]]), Command(text)]
    page = Page(render_markdown(Document(text, blocks)))
    assert set(page.tags) <= OUR_TAGS
    assert (page.tags.count("td"), page.tags.count("pre"), "end" in page.prose) == (2, 1, True)
    assert not re.search(r"@\w|#\d|GH-\d", page.prose)


def test_what_a_reviewer_reads():
    base = [{"id": name, "trial": t, "score": 1, "output": "Within 30 days."} for name in "abcd" for t in range(4)]
    head = [
        {"id": n, "score": int(n > "b"), "input": "Returns?", "expected": "30", "output": "90 days."} for n in "abcd"
    ]
    verdict = evalgate.compare(base, head)
    lines = [line for line in render_markdown(verdict_document(verdict)).splitlines() if line]
    assert lines[0] == "## ⛔ evalgate: block (2 regressed)"
    assert lines[1].startswith("- ⛔ 2 cases went from pass to fail, beyond the suite's noise")
    assert lines[2:9] == [
        "### Regressed",
        "- **`a`** 4/4 pass → fail",
        "  - Input: `Returns?`",
        "  - Expected: `30`",
        "  - Reply before: **`Within 30`** `days.`",
        "  - Reply now: **`90`** `days.`",
        "- **`b`** 4/4 pass → fail",
    ]
    assert lines[13] == "| Suite | Passing | Measure | Base | Head | Change (95% interval) |"
    assert lines[15].startswith("| `run` | 2 of 4 | pass rate | 100.0% | 50.0% | ")
    assert lines[-4] == f"Fingerprint `{verdict.fingerprint}`. To reproduce:"
