"""The manual is run: each page's `sh` and `console` blocks, in order, in a copy of the example."""

import re

import pytest

import evalgate as package
from evalgate.cli.main import evalgate
from evalgate.config.load import parse_config
from evalgate.files.source import Source
from tests.repos import EXAMPLE, ROOT, shell

PAGES = [*sorted(ROOT.glob("docs/*.md")), EXAMPLE / "README.md", ROOT / "README.md", ROOT / "CHANGELOG.md"]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text())


def named(page):
    return str(page.relative_to(ROOT))


def steps(page):
    """Each script of a page, with the output that it shows, if any. A comment may set the scene."""
    pattern = r"(?ms)^```(sh|console)\n(.*?)^```$|^<!-- set-up\n(.*?)^-->$"
    for language, text, hidden in re.findall(pattern, page.read_text()):
        if language != "console":
            yield re.sub(r"(?m) +# exit (\d+)$", r" && exit 99 || test $? = \1", text or hidden), None
        for command, output in re.findall(
            r"(?ms)^\$ (.*?[^\\])\n(.*?)(?=^\$ |\Z)", text if language == "console" else ""
        ):
            yield f"{{ {command}\n}} || test $? != 2", output


def comparable(text):
    """Without what differs from one run to the next."""
    text = re.sub(r"\b[0-9a-f]{40}\b|(?<=[`: ])[0-9a-f]{7}\b|\d{4}-\d\d-\d\d|[\d.]+ s\b", "_", text)
    return "".join(line.rstrip() + "\n" for line in text.splitlines() if line.strip())


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=named)
def test_commands_run_and_print_what_is_shown(page, example):
    scripts, outputs = zip(*steps(page), strict=True)
    done = shell(
        "bash", "-eo", "pipefail", "-c", "\necho @@@@\n".join(scripts), check=False, COLUMNS=110, EVALGATE=ROOT
    )
    assert done.returncode == 0, done.stdout[-3000:]
    for shown, printed in zip(outputs, done.stdout.split("@@@@\n"), strict=True):
        if shown:
            pattern = re.escape(comparable(shown))
            pattern = re.sub(r"(?m)^(\\ )*\\\.\\\.\\\.\\\n", lambda _: r"(?:.*\n)*?", pattern).replace(
                r"\ \.\.\.", ".*"
            )
            assert re.fullmatch(pattern, comparable(printed)), printed


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")], ids=named)
def test_configs_are_valid(page):
    for text in blocks(page, "toml"):
        assert parse_config(Source.of_bytes(page.name, text.encode()), "evalgate.toml")


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def commands(group=evalgate, path=()):
    for name, command in group.commands.items():
        yield from commands(command, (*path, name)) if hasattr(command, "commands") else [(*path, name)]


@pytest.mark.parametrize("path", list(commands()), ids=" ".join)
def test_help_has_an_example_and_the_manual_has_the_command(cli, path):
    assert re.search(rf"Example:\n\s+.*evalgate {' '.join(path)}\b", cli(*path, "--help").out)
    assert any(f"evalgate {' '.join(path)}" in page.read_text() for page in PAGES)


def test_the_library_page_runs_and_names_every_function():
    page = ROOT / "docs/library.md"
    exec(blocks(page, "python")[0], {})
    assert [name for name in package.__all__ if not re.search(rf"\b{name}\b", page.read_text())] == []
    assert all(getattr(package, name) for name in package.__all__)
