"""Our entry in `.pre-commit-config.yaml`."""

import os
import re
import textwrap

import yaml

from evalgate.adopt.origin import Origin
from evalgate.adopt.render import render
from evalgate.files.source import Source
from evalgate.files.write import write_file
from evalgate.model.setup import Setup


def with_hooks(path: str, origin: Origin | None, config: str | None) -> bytes | None:
    """The file with our entry put first under `repos:`, as text, so that its comments stay. None if it has it."""
    entry = render("hooks.yaml", origin=origin, config=config)
    source = Source.of(path)
    text = source.read_text() if os.path.exists(path) else ""
    if "evalgate-gate" in text and (config is None or config in text):
        return None
    text = text.rstrip("\n") + "\n" if text.strip() else "repos:\n"
    edited = _inserted(entry, text)
    if edited is None or not _is_first_repo(entry, edited):
        raise source.error("has no `repos:` list that hooks can be added to", "Write `repos:` on a line of its own")
    return source.encode_alike(edited) if os.path.exists(path) else edited.encode()


def write_hooks(path: str, content: bytes | None, setup: Setup) -> None:
    """`content` is what `with_hooks` gave."""
    if content is None:
        setup.add(path, "kept", "it has the hooks")
    else:
        setup.add(path, "added to" if os.path.exists(path) else "wrote", "three hooks")
        write_file(path, content)


def _inserted(entry: str, text: str) -> str | None:
    """None if no line is just `repos:`."""
    key = re.search(r"(?m)^repos:[ \t]*(?:\[\s*\])?(?P<comment>[ \t]*#.*)?\n", text)
    if key is None:
        return None
    above, below = text[: key.start()], text[key.end() :]
    comment = "  " + key["comment"].strip() if key["comment"] else ""
    first_item = re.search(r"(?m)^([ \t]*)-", below)
    indent = first_item[1] if first_item else "  "
    return f"{above}repos:{comment}\n{textwrap.indent(entry, indent)}{below}"


def _is_first_repo(entry: str, text: str) -> bool:
    try:
        return bool(yaml.safe_load(text)["repos"][0] == yaml.safe_load(entry)[0])
    except yaml.YAMLError:
        return False
