"""The files that an output never replaces: inputs, the config and what it names, and code."""

import os
from collections.abc import Iterable, Sequence
from glob import glob
from typing import Any

from evalgate.config.load import load_config
from evalgate.config.settings import PATH_KEYS
from evalgate.errors import EvalgateError

_CODE_SUFFIXES = {
    *(".py", ".pyi", ".pyx", ".ipynb", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"),
    *(".go", ".rs", ".java", ".kt", ".kts", ".scala", ".swift", ".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".fs"),
    *(".rb", ".php", ".pl", ".lua", ".r", ".jl", ".ex", ".exs", ".erl", ".hs", ".clj", ".dart", ".zig", ".sql"),
    *(".sh", ".bash", ".zsh", ".ps1", ".bat"),
    *(".toml", ".yaml", ".yml", ".ini", ".cfg", ".env", ".lock", ".mod", ".tf", ".gradle", ".proto"),
    *(".j2", ".jinja", ".prompt"),
}
_CODE_NAMES = ("makefile", "dockerfile", "justfile", ".env", ".gitignore", "package.json", "requirements.txt")
_ELSEWHERE = "Write to another file"


def protect_inputs(outputs: Iterable[str | None], inputs: Sequence[Any]) -> None:
    """Refuse to write over code, or over an input: any text that names a file, also as a glob or after `SUITE=`."""
    for out in outputs:
        if out is None or not os.path.isfile(out):
            continue
        texts = [text for text in inputs if isinstance(text, str)]
        if _is_among(out, [*texts, *(text.partition("=")[2] for text in texts)]):
            raise EvalgateError("is both an input and the output", _ELSEWHERE, out)
        if _is_code(os.path.realpath(out)):
            raise EvalgateError("holds code or settings, and would be overwritten", _ELSEWHERE, out)


def protect_project(out: str | None, config_path: str | None, rewrites: str | None) -> None:
    """Refuse to write over a file that the config names, unless under `run` or under the key `rewrites`."""
    if out is None or not os.path.isfile(out):
        return
    try:
        config = load_config(config_path)
    except EvalgateError:
        # A command that needs the config says what is wrong with it.
        return
    keys = [key for key in PATH_KEYS if _is_among(out, config.paths_under(key))]
    if keys and not {"run", rewrites}.intersection(keys):
        raise EvalgateError(f"is both an input and the output: the config names it under `{keys[0]}`", _ELSEWHERE, out)


def _is_among(path: str, patterns: Iterable[str]) -> bool:
    for pattern in filter(None, patterns):
        for other in (pattern, *glob(pattern, recursive=True)):
            if os.path.isfile(other) and os.path.samefile(other, path):
                return True
    return False


def _is_code(path: str) -> bool:
    name = os.path.basename(path).lower()
    if not os.path.getsize(path):
        return False
    if name in _CODE_NAMES or os.path.splitext(name)[1] in _CODE_SUFFIXES:
        return True
    with open(path, "rb") as file:
        return file.read(2) == b"#!"
