"""Makes the user's Python import the base commit's code, wherever the project was installed from the work tree.

It runs at the start of any Python 3.8 or newer, so it uses only the standard library.
"""

from __future__ import annotations

import csv
import filecmp
import glob
import importlib.machinery
import importlib.util
import json
import os
import sys
from typing import Any
from urllib.parse import unquote, urlparse

_DEEPEST_SOURCE = 3


def _at_base(path: str) -> str | None:
    """The same place in the base's checkout; None for what is not the project's own, such as its `.venv`."""
    work_tree, real = os.path.join(os.environ["EVALGATE_WORK_TREE"], ""), os.path.join(os.path.realpath(path), "")
    if not real.startswith(work_tree):
        return None
    base = os.path.normpath(os.path.join(os.environ["EVALGATE_BASE_TREE"], real[len(work_tree) :]))
    return None if os.path.join(os.path.realpath(base), "") == real else base


def _installed_projects(site: str) -> list[str]:
    """Where the base has the code of each project in `site` that came from the work tree, editable or copied."""
    folders = []
    for record in glob.glob(os.path.join(glob.escape(site), "*.dist-info", "direct_url.json")):
        with open(record, encoding="utf-8") as file:
            url = urlparse(json.load(file)["url"])
        path = unquote(url.path[1:] if os.name == "nt" else url.path)
        # A wheel is built in the project's `dist`.
        project = os.path.dirname(os.path.dirname(path)) if path.endswith(".whl") else path
        base = _at_base(project) if url.scheme == "file" else None
        if base:
            folders += [os.path.join(base, inside) for inside in _copied_from(project, os.path.dirname(record))]
            folders += [os.path.join(base, "src"), base]
    return [os.path.normpath(folder) for folder in folders if os.path.isdir(folder)]


def _copied_from(project: str, dist_info: str) -> list[str]:
    """The project's folders, such as `lib`, that hold the very modules that were installed. It may have any layout."""
    folders = []
    site = os.path.dirname(dist_info)
    for module in _largest_modules(dist_info):
        for depth in range(1, _DEEPEST_SOURCE + 1):
            for source in glob.glob(os.path.join(glob.escape(project), *["*"] * depth, glob.escape(module))):
                if filecmp.cmp(source, os.path.join(site, module), shallow=False):
                    folders.append(os.path.relpath(source[: -len(module)], project))
    return folders


def _largest_modules(dist_info: str) -> list[str]:
    """One of each installed package, as an empty `__init__.py` could be anyone's."""
    try:
        with open(os.path.join(dist_info, "RECORD"), encoding="utf-8", newline="") as file:
            modules = [row[0] for row in csv.reader(file) if row and row[0].endswith(".py")]
        modules.sort(key=lambda module: os.path.getsize(os.path.join(os.path.dirname(dist_info), module)))
    except OSError:
        return []
    return list({module.partition("/")[0]: module for module in modules}.values())


class _BaseFinder:
    """For an editable install that has a finder of its own, and a path that the code adds itself."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            base = _at_base(spec.origin) if spec.has_location and spec.origin else None
            if base is None:
                return spec
            if not os.path.exists(base):
                raise ModuleNotFoundError(f"The base commit has no module named {name!r}", name=name)
            return importlib.util.spec_from_file_location(name, base)
        return None


def _redirect() -> None:
    here = os.path.dirname(__file__)
    folders = []
    for folder in sys.path:
        if folder != here:
            folders += [*_installed_projects(folder), _at_base(folder) or folder]
    sys.path[:] = folders
    sys.meta_path.insert(0, _BaseFinder)
    # This file hides any other of its name.
    hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if hidden and hidden.loader:
        hidden.loader.exec_module(importlib.util.module_from_spec(hidden))


if __name__ == "sitecustomize":
    _redirect()
