"""Adding to a config, and leaving the rest of the file as it is."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import tomlkit

from evalgate.config.load import parse_config
from evalgate.files.locks import locked
from evalgate.files.source import Source
from evalgate.files.write import write_file


@contextmanager
def editing(path: str) -> Iterator["ConfigFile"]:
    """The config as it is now, which nobody else edits until it has been saved at the end."""
    with locked(path):
        file = ConfigFile(path)
        yield file
        file.save()


class ConfigFile:
    """A config that is being edited. Nothing is written before `save`."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._source = Source.of(path)
        self._document: Any = tomlkit.parse(self._source.read_text())
        self._is_shared = os.path.basename(path) == "pyproject.toml"
        self._appended = ""

    def entries(self, key: str) -> Any:
        """The tables of an array such as `[[waivers]]`, which can be changed in place."""
        settings = self._document["tool"]["evalgate"] if self._is_shared else self._document
        return settings.get(key, ())

    def add(self, key: str, entry: Mapping[str, Any]) -> None:
        if isinstance(self.entries(key), tomlkit.items.Array):
            self.entries(key).append(entry)
        else:
            header = f"tool.evalgate.{key}" if self._is_shared else key
            self._appended += f"\n[[{header}]]\n{tomlkit.dumps(entry)}"

    def save(self) -> None:
        content = self._source.encode_alike(tomlkit.dumps(self._document).rstrip("\n") + "\n" + self._appended)
        parse_config(Source.of_bytes(self._path, content), self._path)
        write_file(self._path, content)
