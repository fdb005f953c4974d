"""The text of a file that `init` writes, from its template."""

from typing import Any

from evalgate.report.templating import template


def render(name: str, **values: Any) -> str:
    return template("evalgate.adopt", name).render(**values)
