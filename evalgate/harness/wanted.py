"""The cases that a rerun asks for, and the variables that tell a command about them."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files

from evalgate.files.rows import read_numbered
from evalgate.files.source import Input
from evalgate.files.write import to_jsonl, write_file
from evalgate.validation import Id, RowModel, Sparse

CASES_VARIABLE = "EVALGATE_CASES"
OUTPUT_VARIABLE = "EVALGATE_OUTPUT"
PATTERN_VARIABLE = "EVALGATE_PATTERN"
TRIALS_VARIABLE = "EVALGATE_TRIALS"
# `pytest_plugin.py` reads this one, and hides it from the tests.
_PYTEST_VARIABLE = "EVALGATE_PYTEST_CASES"

# With a longer variable, the system refuses to start the command.
_MAX_VARIABLE_BYTES = 32_000 if os.name == "nt" else 128_000
# Not `re.escape`, which also escapes characters that other languages want bare.
_SPECIAL_IN_PATTERN = re.compile(r"[\\^$.|?*+()\[\]{}]")
# Inspect splits its list at commas, strips each part and reads it as a glob. It has no escapes.
_SPECIAL_TO_INSPECT = re.compile(r"[,*\[]|\s\Z")


class Wanted(RowModel, Sparse):
    """A line of the file that `EVALGATE_CASES` names. `name` is the harness's own for the case, where that differs."""

    id: Id
    trials: int
    name: Id | None = None


def read_wanted(file: Input) -> list[Wanted]:
    return [case for _, case in read_numbered(file, Wanted)]


def command_environment(
    environment: Mapping[str, str], output: str, wanted: Sequence[Wanted] | None, tool: str | None, scratch: str
) -> dict[str, str]:
    """For one call of a command, which is a full run if `wanted` is None.

    `tool` is the format of the full run's results, once that is known. `scratch` is a folder for this call's own files.
    """
    variables = _caches_off(scratch) | dict(environment)
    variables.pop(CASES_VARIABLE, None)
    variables.pop(_PYTEST_VARIABLE, None)
    variables |= {OUTPUT_VARIABLE: output, PATTERN_VARIABLE: "", TRIALS_VARIABLE: "1"}
    if wanted is None:
        return variables

    cases_file = os.path.join(scratch, "cases.jsonl")
    write_file(cases_file, to_jsonl(wanted))
    names = sorted({case.name or case.id for case in wanted})
    # A harness has one count for all cases. Those that need more are asked for again.
    trials = str(min((case.trials for case in wanted), default=1))
    variables |= {CASES_VARIABLE: cases_file, PATTERN_VARIABLE: _pattern(names), TRIALS_VARIABLE: trials}
    if tool == "inspect":
        variables |= _inspect_variables(names, trials)
    elif tool in ("junit", "deepeval"):
        search_path = [environment.get("PYTHONPATH"), _install_pytest_plugin(scratch)]
        variables |= {"PYTHONPATH": os.pathsep.join(filter(None, search_path)), _PYTEST_VARIABLE: cases_file}
    return variables


def _caches_off(scratch: str) -> dict[str, str]:
    """A cached reply is no new trial. Inspect has no switch that overrules a task, so it gets an empty cache."""
    return {"PROMPTFOO_CACHE_ENABLED": "false", "INSPECT_CACHE_DIR": os.path.join(scratch, "inspect-cache")}


def _pattern(names: Iterable[str]) -> str:
    """A regular expression for just these names; or, if no variable can hold that, the empty one, which finds all."""
    literals = [_SPECIAL_IN_PATTERN.sub(r"\\\g<0>", name) for name in names]
    pattern = "^(" + "|".join(literals) + ")$"
    return pattern if _fits_in_variable(pattern) else ""


def _inspect_variables(names: Iterable[str], trials: str) -> dict[str, str]:
    # A reducer such as `pass_at_5` refuses fewer epochs than it needs, and evalgate reads no reduced score.
    variables = {"INSPECT_EVAL_EPOCHS": trials, "INSPECT_EVAL_NO_EPOCHS_REDUCER": "true"}
    # `?` matches the character that it replaces. At worst, another sample runs too.
    sample_ids = ",".join(_SPECIAL_TO_INSPECT.sub("?", name) for name in names)
    if _fits_in_variable(sample_ids):
        variables["INSPECT_EVAL_SAMPLE_ID"] = sample_ids
        # Inspect refuses these beside sample ids. Empty, they are not read from `.env` either.
        variables |= {"INSPECT_EVAL_LIMIT": "", "INSPECT_EVAL_SAMPLE_SHUFFLE": ""}
    return variables


def _fits_in_variable(text: str) -> bool:
    try:
        encoded = os.fsencode(text)
    except UnicodeEncodeError:
        return False
    return len(encoded) <= _MAX_VARIABLE_BYTES and b"\0" not in encoded


def _install_pytest_plugin(scratch: str) -> str:
    """A folder in which pytest finds the plugin by itself. Unlike `-p`, that cannot fail if the folder is not seen."""
    folder = os.path.join(scratch, "pytest-plugin")
    contents = {
        "evalgate_rerun.py": files("evalgate.harness").joinpath("pytest_plugin.py").read_bytes(),
        "evalgate_rerun-1.dist-info/METADATA": b"Metadata-Version: 2.1\nName: evalgate-rerun\nVersion: 1\n",
        "evalgate_rerun-1.dist-info/entry_points.txt": b"[pytest11]\nevalgate_rerun = evalgate_rerun\n",
    }
    for name, content in contents.items():
        write_file(os.path.join(folder, name), content)
    return folder
