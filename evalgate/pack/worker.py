"""The user's side of a replay: the object that their function receives, and the process that calls it.

It starts once for every job of a replay, so nothing that it imports may import pydantic.
"""

import atexit
import importlib
import inspect
import os
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from functools import cache, cached_property
from operator import attrgetter
from typing import Any

import msgspec

from evalgate.model.json_values import same_json
from evalgate.redact import Redactor

_REDACTOR = Redactor()


class ReplayCase:
    """One trial of one case, with the tool results that were recorded for it."""

    def __init__(self, request: dict[str, Any]) -> None:
        self.id: str = request["id"]
        self.trial: int = request["trial"]
        self.entrypoint: str = request["entrypoint"]
        self.input: Any = request["input"]
        self.recorded: list[dict[str, Any]] = request["recorded"]
        self._used: set[int] = set()

    @cached_property
    def steps(self) -> list[dict[str, Any]]:
        """The steps of this run. Code that never touches them has not said which tools it called."""
        return []

    def tool(self, name: str, arguments: Any = None, live: Callable[..., Any] | None = None) -> Any:
        """The result recorded for this very call, or else that of `live(**arguments)`. The call becomes a step."""
        step: dict[str, Any] = {"op": name, "input": _plain(arguments)}
        self.steps.append(step)
        recorded = self._recording(name, step["input"])
        if recorded is not None:
            step.update(output=recorded["output"], status=recorded["status"], detail=recorded["detail"], recorded=True)
            if recorded["status"] == "error":
                raise RuntimeError(recorded["detail"] or f"{name} failed")
            return _plain(recorded["output"])
        try:
            if live is None:
                raise LookupError(f"no result of {name} is recorded for {step['input']}; pass `live` to get one")
            result = live(**(arguments or {}))
        except Exception as error:
            step |= {"status": "error", "detail": _described(error)}
            raise
        step["output"] = _plain(result)
        return result

    def _recording(self, name: str, arguments: Any) -> dict[str, Any] | None:
        """The first recording of this call that has not been used, or else the last one."""
        # The pack is redacted, and the code may have come by the real value.
        spellings = [None, {}] if arguments in (None, {}) else [arguments, _REDACTOR.value(arguments)]
        fitting = []
        for position, step in enumerate(self.recorded):
            if step["op"] == name and any(same_json(step["input"], spelling) for spelling in spellings):
                fitting.append(position)
        if not fitting:
            return None
        unused = [position for position in fitting if position not in self._used]
        chosen = unused[0] if unused else fitting[-1]
        self._used.add(chosen)
        return self.recorded[chosen]


def call(function: Callable[[ReplayCase], Any], case: ReplayCase) -> dict[str, Any]:
    """Call the user's function, and give the answer that the protocol asks for. It may raise anything."""
    output = function(case)
    if inspect.isawaitable(output):
        output = _event_loop().run_until_complete(output)
    # A stream does its work only as it is read.
    if isinstance(output, AsyncIterator):
        output = _event_loop().run_until_complete(_read_to_end(output))
    if isinstance(output, Iterator):
        chunks = list(output)
        output = "".join(chunks) if all(isinstance(chunk, str) for chunk in chunks) else chunks
    return {"output": _plain(output), "steps": _plain(vars(case).get("steps"))}


async def _read_to_end(stream: AsyncIterator[Any]) -> Iterator[Any]:
    return iter([chunk async for chunk in stream])


@cache
def _event_loop() -> Any:
    """The one loop for all cases: an async client in the user's module is tied to the loop that it first ran on."""
    import asyncio

    loop = asyncio.new_event_loop()
    atexit.register(loop.close)
    return loop


def _plain(value: Any) -> Any:
    """A copy as JSON has it. Dataclasses and pydantic models become objects, and anything else its text."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=_encodable))


def _encodable(value: Any) -> Any:
    for method in ("model_dump", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    return str(value)


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ").encode(errors="replace").decode()


def _load(target: str) -> Any:
    """Import `MODULE:FUNCTION` or `FILE.py:FUNCTION`, and make sure that it takes one argument."""
    place, _, name = target.rpartition(":")
    sys.path.insert(0, os.getcwd())
    if place.endswith(".py"):
        folder, file = os.path.split(os.path.abspath(place))
        sys.path.insert(0, folder)
        place = file.removesuffix(".py")
    function = attrgetter(name)(importlib.import_module(place))
    inspect.signature(function).bind(None)
    return function


def _serve(target: str) -> None:
    """Say whether the function could be loaded, and then answer each line of standard input."""
    # The protocol keeps the real streams, so that a `print` or an `input` in the user's code cannot disturb it.
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as answers:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

        def send(answer: dict[str, Any]) -> None:
            sys.stdout.flush()
            answers.write(msgspec.json.encode(answer) + b"\n")
            answers.flush()

        try:
            function = _load(target)
        except Exception as error:
            send({"error": _described(error)})
            return
        send({"output": "ready"})
        for line in requests:
            case = ReplayCase(msgspec.json.decode(line))
            try:
                send(call(function, case))
            except Exception as error:
                send({"error": _described(error), "steps": _plain(case.steps)})


if __name__ == "__main__":
    _serve(sys.argv[1])
