import html
import json
import os
import re
import subprocess
from html.parser import HTMLParser

import pytest

from evalgate.report.document import Bullets, Chart, Command, Document, Fold, Heading, Paragraph, Point, Table
from evalgate.report.html import MOST_ROWS, render_html
from evalgate.text import quote

MARKUP = '"><script>alert(1)</script><img src=x onerror=y> {{ 7 * 7 }} \x1b[31m\u202e'


def every_block(text):
    points = [Point(f"{at}{text}", at / 10, (at / 10 - 0.2, at / 10 + 0.1)) for at in range(10)]
    blocks = [
        *[Heading(text)] * 4,
        Paragraph(text, "warn"),
        Bullets([Paragraph(text), Paragraph(text, "block")]),
        Table(["Case", text], [[text, "0.5"]]),
        Table(["Case", "Input", "Before", "After", "Score"], [["`refund-window`", text, text, text, "0.500"]]),
        Command(text),
        *(Chart(kind, text, {text: points}) for kind in ("bars", "intervals", "histogram", "lines")),
    ]
    return Document(text, [*blocks, Fold(text, [Paragraph("folded")])], "block")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("spelt", [quote, str])
def test_users_text_stays_text(spelt):
    text = render_html(every_block(spelt(MARKUP)))
    page, tame = Page(text), Page(render_html(every_block(spelt("x" * len(MARKUP)))))
    assert page.tags == tame.tags
    assert [name for name, _ in page.attributes] == [name for name, _ in tame.attributes]
    assert "<script>alert(1)</script>" in page.text
    assert not re.search("[\x1b\u202e]", text)


def test_the_page_needs_nothing_else():
    text = render_html(every_block("plain"))
    page = Page(text)
    assert not {"script", "link", "img", "iframe"} & set(page.tags)
    assert all(value.startswith("#") for name, value in page.attributes if name in ("href", "src"))
    assert not re.search(r"url\(|@import|https?:", text)


def test_long_tables_and_quotations_are_bounded():
    rows = [[quote("word " * 10_000)]] + [["x"]] * 9_999
    text = render_html(Document("t", [Table(["Case"], rows, 5)]))
    assert text.count("<tr>") == 1 + MOST_ROWS
    assert f"{10_005 - MOST_ROWS:,} more" in text
    assert len(text) < 60_000


MEASURE = """
onload = () => document.body.textContent = JSON.stringify(Array.from(window, frame => {
    const page = frame.document, all = query => Array.from(page.querySelectorAll(query));
    const boxes = query => all(query).map(each => each.getBoundingClientRect()).filter(box => box.width);
    const labels = boxes("figure:last-of-type svg.columns text:not(.left)");
    return {
        overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        scrolling: all(".table").filter(each => each.scrollWidth > each.clientWidth).length,
        background: frame.getComputedStyle(page.body).backgroundColor,
        bars: boxes(".rows rect").map(box => box.width),
        labels: labels.length,
        touching: labels.slice(1).filter((box, at) => box.left < labels[at].right).length,
        folded: page.querySelector("details p").checkVisibility(),
    };
}));
"""


@pytest.fixture(scope="module")
def measured(program, tmp_path_factory):
    """The page in Chromium, in frames of several sizes, since it may run no script of its own."""
    folder = tmp_path_factory.mktemp("browser")
    page = render_html(every_block(quote("A long answer, with_a_long_word" + "x" * 150)))
    printed = page.replace("@media screen", "@media speech").replace("@media print", "@media all")
    views = {"desktop": (page, 1200, "light"), "phone": (page, 340, "dark"), "print": (printed, 700, "dark")}
    frames = "".join(
        f'<iframe style="width: {width}px; color-scheme: {scheme}" srcdoc="{html.escape(text)}"></iframe>'
        for text, width, scheme in views.values()
    )
    (folder / "frames.html").write_text(f"<meta charset=utf-8><script>{MEASURE}</script>{frames}", encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    flags += [f"--user-data-dir={folder / 'profile'}", "--dump-dom", (folder / "frames.html").as_uri()]
    dom = subprocess.run([program("chromium"), *flags], capture_output=True, text=True, timeout=120, check=True).stdout
    return dict(zip(views, json.loads(re.search(r"<body>(.*)</body>", dom)[1]), strict=True))


@pytest.mark.parametrize("view", ["desktop", "phone", "print"])
def test_nothing_spills_or_overlaps(measured, view):
    found = measured[view]
    assert (found["overflow"], found["scrolling"], found["touching"]) == (0, 0, 0)
    assert found["labels"] >= 2


def test_bars_are_in_proportion(measured):
    widths = measured["phone"]["bars"]
    assert [width / widths[0] for width in widths] == pytest.approx(range(1, 10), rel=0.02)


def test_the_screen_follows_the_colour_scheme_and_paper_is_white(measured):
    assert measured["desktop"]["background"] == measured["print"]["background"] == "rgb(255, 255, 255)"
    assert max(map(int, re.findall(r"\d+", measured["phone"]["background"]))) < 50


def test_folds_open_in_print(measured):
    assert (measured["desktop"]["folded"], measured["print"]["folded"]) == (False, True)
