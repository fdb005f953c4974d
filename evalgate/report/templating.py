"""The jinja2 templates that ship in the package."""

import json
from functools import cache

import jinja2


@cache
def template(package: str, name: str) -> jinja2.Template:
    """One of a package's `templates/`. Those for HTML escape what they are given."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # A JSON string or list of strings is also valid TOML and YAML.
    environment.filters["literal"] = lambda value: json.dumps(value, ensure_ascii=False)
    return environment.get_template(f"{name}.jinja")
