"""Writing an `[[accepted]]` entry into the config."""

import os
from typing import Literal

from pydantic import ValidationError

from evalgate.config.edit import editing
from evalgate.config.load import load_config
from evalgate.config.settings import Acceptance, Config
from evalgate.errors import EvalgateError, suggest
from evalgate.files.tree import Disk
from evalgate.gate.base import choose_base, config_at
from evalgate.gate.locate import nothing_configured
from evalgate.gate.options import Options
from evalgate.model.result import Result
from evalgate.text import quote
from evalgate.validation import first_problem


class Accepted(Result):
    """`baselines` are the files that have to be recorded again, if the results changed for good."""

    kind: Literal["accepted"] = "accepted"
    file: str
    entry: Acceptance
    baselines: list[str]


def accept(
    *,
    reason: str,
    owner: str,
    suite: str | None = None,
    max_drop: float | None = None,
    config: str | os.PathLike[str] | None = None,
    base: str | None = None,
) -> Accepted:
    """Say that this change's drop, or what it does to the gate, is deliberate. It reads no results."""
    settings = load_config(config)
    if settings.file is None:
        raise nothing_configured(settings, "Run `evalgate init` first")
    try:
        entry = Acceptance(suite=suite, reason=reason, owner=owner, max_drop=max_drop)
    except ValidationError as error:
        problem = first_problem(error)
        raise EvalgateError(problem.cause, problem.remedy) from None
    if suite is not None and suite not in settings.suites and suite not in _suites_at_base(settings, base):
        raise EvalgateError(f"has no suite {quote(suite)}", suggest(suite, settings.suites), settings.file)

    with editing(settings.file) as file:
        file.add("accepted", entry.written_fields())
    covered = [table for name, table in settings.suites.items() if suite in (None, name)]
    baselines = [settings.path(table.baseline) for table in covered if table.baseline and not table.history]
    return Accepted(file=settings.file, entry=entry, baselines=baselines)


def _suites_at_base(config: Config, base: str | None) -> list[str]:
    """A suite that this change removes or renames is accepted under its old name."""
    head = Disk()
    snapshot = choose_base(config, head, Options(base=base))
    if snapshot is None:
        return []
    with snapshot:
        before = config_at(snapshot, config, head)
    return list(before.suites) if before else []
