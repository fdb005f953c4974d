"""`evalgate lint`."""

import os

import click

from evalgate.cli.common import Call, command, protect_inputs
from evalgate.errors import FINDINGS
from evalgate.files.write import to_json, to_jsonl
from evalgate.report.lint import finding_annotations, lint_document, sarif
from evalgate.rubric.lint import lint_rubrics


@command(
    "lint",
    example="evalgate lint evals/rubric.jsonl --fail-on warning",
    formats=("text", "json", "jsonl", "sarif", "github"),
)
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--rubric", "named", metavar="FILE", multiple=True, help="A FILE, as EvalKit names it.")
@click.option("--schema-only", is_flag=True, help="Report only provable defects.")
@click.option(
    "--fail-on",
    type=click.Choice(["info", "warning", "error", "none"]),
    default="error",
    show_default=True,
    help="The lowest severity that exits with 1.",
)
@click.option("--disable-rule", "disable", metavar="RULE", multiple=True, help="Such as R001. Repeatable.")
def run(
    call: Call,
    files: tuple[str, ...],
    named: tuple[str, ...],
    schema_only: bool,
    fail_on: str,
    disable: tuple[str, ...],
) -> int:
    """Validate and lint rubrics.

    A rubric is JSONL, JSON, YAML, CSV or Markdown. Without FILE, those of the config are linted.
    """
    config = call.config
    sources = call.sources(dict.fromkeys(files + named or map(config.path, config.rubric_paths)))
    protect_inputs([call.out], [source.name for source in sources])
    result = lint_rubrics(sources, disable=(*config.lint.disable, *disable), schema_only=schema_only, fail_on=fail_on)
    root = os.environ.get("GITHUB_WORKSPACE") or "."
    call.emit_unported(
        result,
        lambda: lint_document(result),
        jsonl=lambda: to_jsonl(result.findings or [{"ok": True, "path": path} for path in result.files]),
        sarif=lambda: to_json(sarif(result, root)),
        github=lambda: "".join(line + "\n" for line in finding_annotations(result.findings, root)).encode(),
    )
    return 0 if result.ok else FINDINGS
