"""`hook lint`, `hook pack` and `hook gate`, as `.pre-commit-hooks.yaml` calls them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from evalgate.cli.common import Call, command
from evalgate.errors import BLOCK, FINDINGS

if TYPE_CHECKING:
    from evalgate.gate.hooks import Fix
    from evalgate.report.document import Document


def _show(call: Call, data: Any, document: Document, fix: Fix | None) -> None:
    from evalgate.report.document import Block, Command, Paragraph

    ending: list[Block] = [Paragraph(fix.advice), Command(fix.command)] if fix else []
    call.emit(data, lambda: document._replace(blocks=[*document.blocks, *ending]))


@command("lint", example="evalgate hook lint")
def lint(call: Call) -> int:
    """Lint the staged rubrics."""
    from evalgate.gate.hooks import staged_lint

    result, fix = staged_lint(call.config_path)
    if result is None or fix is None:
        return 0
    from evalgate.report.lint import lint_document

    _show(call, result, lint_document(result), fix)
    return FINDINGS


@command("pack", example="evalgate hook pack")
def pack(call: Call) -> int:
    """Check the staged packs against their staged sources."""
    from evalgate.gate.hooks import staged_drift

    drifts, fix = staged_drift(call.config_path)
    if fix is None:
        return 0
    from evalgate.report.pack import drift_document

    _show(call, drifts, drift_document(drifts), fix)
    return FINDINGS


@command("gate", example="evalgate hook gate --config services/support/evalgate.toml")
def gate(call: Call) -> int:
    """Judge what is staged against HEAD."""
    from evalgate.gate.hooks import staged_verdict
    from evalgate.report.verdict import hook_document

    verdict, fix = staged_verdict(call.config_path)
    _show(call, verdict, hook_document(verdict), fix)
    return BLOCK if fix else 0


hook = click.Group("hook", [lint, pack, gate], help="The pre-commit hooks. They judge what is staged.")
