"""`evalgate lint`."""

import click

from evalgate.cli.common import Call, command
from evalgate.cli.protect import protect_inputs
from evalgate.errors import FINDINGS
from evalgate.rubric.lint import FailOn, lint_rubrics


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
    fail_on: FailOn,
    disable: tuple[str, ...],
) -> int:
    """Validate and lint rubrics.

    A rubric is JSONL, JSON, YAML, CSV or Markdown. Without FILE, those of the config are linted.
    """
    config = call.config
    paths = [*files, *named] or [config.path(path) for path in config.rubric_paths]
    protect_inputs([call.out], paths)
    sources = call.sources(dict.fromkeys(paths))
    result = lint_rubrics(sources, disable=(*config.lint.disable, *disable), schema_only=schema_only, fail_on=fail_on)
    call.emit(result)
    return 0 if result.ok else FINDINGS
