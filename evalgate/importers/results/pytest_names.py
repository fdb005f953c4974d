"""pytest's test names, such as `test_answer[refund-2-3]`, as JUnit XML and DeepEval both carry them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

_PARAMETERS = re.compile(r"(?s)([^\[]*)\[(.*)\]")
_REPEAT = re.compile(r"(?s)(?:(.*)-)?([0-9]{1,6})-([0-9]{1,6})")
_NUMBERED = re.compile(r"(.*\D)([0-9]{1,9})")
# The arguments of DeepEval's own examples.
_ALWAYS_OBJECTS = ("test_case", "golden")


class TestName(NamedTuple):
    """`stable` is the name without its repeat, and without the parameters that are only a position."""

    stable: str
    positional: bool = False
    repeat: int = 0


def read_names(names: Sequence[str]) -> list[TestName]:
    """One name cannot tell a repeat or a position from a parameter that looks like one; a function's names can."""
    functions = defaultdict(set)
    for name in names:
        if found := _PARAMETERS.fullmatch(name):
            functions[found[1]].add(found[2])
    read = {}
    for function, parameters in functions.items():
        repeats = _repeats(parameters)
        positions = _positions({rest for rest, _ in repeats.values()})
        for given, (rest, repeat) in repeats.items():
            kept = "-".join(part for part in rest.split("-") if part not in positions)
            stable = f"{function}[{kept}]" if kept or not given else function
            read[f"{function}[{given}]"] = TestName(stable, kept != rest, repeat)
    return [read.get(name) or TestName(name) for name in names]


def _repeats(parameters: set[str]) -> dict[str, tuple[str, int]]:
    """pytest-repeat ends each name in `-1-3`, `-2-3` and `-3-3`."""
    found = [match for given in parameters if (match := _REPEAT.fullmatch(given))]
    totals, numbers = {int(match[3]) for match in found}, {int(match[2]) for match in found}
    if len(found) == len(parameters) and totals == {len(numbers)} == {max(numbers)} != {1}:
        return {match[0]: (match[1] or "", int(match[2])) for match in found}
    return {given: (given, 0) for given in parameters}


def _positions(parameters: set[str]) -> set[str]:
    """For an object, pytest writes the argument's name and the index: `case0`, `case1`."""
    found = [match for given in parameters for part in given.split("-") if (match := _NUMBERED.fullmatch(part))]
    parts = {match[0] for match in found}
    return {
        match[0]
        for match in found
        if match[1] in _ALWAYS_OBJECTS or (match[1].isidentifier() and {f"{match[1]}0", f"{match[1]}1"} <= parts)
    }
