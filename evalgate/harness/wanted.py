"""The cases that a rerun asks for, and the variables that tell a command about them."""

import os
from collections.abc import Mapping, Sequence

from evalgate.files.write import to_jsonl, write_file
from evalgate.validation import Id, RowModel, Sparse

CASES_VARIABLE = "EVALGATE_CASES"
OUTPUT_VARIABLE = "EVALGATE_OUTPUT"


class Wanted(RowModel, Sparse):
    """A line of the file that `EVALGATE_CASES` names. `name` is the harness's own for the case, where that differs."""

    id: Id
    trials: int
    name: Id | None = None


def command_environment(
    environment: Mapping[str, str], output: str, wanted: Sequence[Wanted] | None, tool: str | None, scratch: str
) -> dict[str, str]:
    """For one call of a command, which is a full run if `wanted` is None.

    `tool` is the format of the full run's results, once that is known. `scratch` is a folder for this call's own files.
    """
    variables = {name: value for name, value in environment.items() if name != CASES_VARIABLE}
    variables[OUTPUT_VARIABLE] = output
    if wanted is not None:
        variables[CASES_VARIABLE] = os.path.join(scratch, "cases.jsonl")
        write_file(variables[CASES_VARIABLE], to_jsonl(wanted))
    return variables
