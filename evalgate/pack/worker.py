"""The process that calls the user's function, be it the system or its judge.

It starts once for every job of a replay, so nothing that it imports may import pydantic.
"""

import atexit
import importlib
import inspect
import os
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from functools import cache
from operator import attrgetter
from typing import Any

import msgspec

from evalgate.pack.replay_case import Question, ReplayCase, described, plain


def call(function: Callable[[ReplayCase], Any], case: ReplayCase) -> dict[str, Any]:
    """Call the user's function, and give the answer that the protocol asks for. It may raise anything."""
    output = _awaited(function(case))
    # A stream does its work only as it is read.
    if isinstance(output, AsyncIterator):
        output = _awaited(_read_to_end(output))
    if isinstance(output, Iterator):
        chunks = list(output)
        output = "".join(chunks) if all(isinstance(chunk, str) for chunk in chunks) else chunks
    return {"output": plain(output), "steps": plain(case.steps)}


def call_judge(function: Callable[[Question], Any], request: dict[str, Any]) -> dict[str, Any]:
    """Call the user's judge, and give what a judge's command would write."""
    try:
        verdict = plain(_awaited(function(Question(**request))))
    except Exception as error:
        return {"error": described(error)}
    match verdict:
        case {"passed": passed}:
            return {"passed": passed, "reason": verdict.get("reason")}
        case [passed, reason]:
            return {"passed": passed, "reason": reason}
    return {"passed": verdict}


def _call_system(function: Callable[[ReplayCase], Any], request: dict[str, Any]) -> dict[str, Any]:
    case = ReplayCase(request)
    try:
        return call(function, case)
    except Exception as error:
        return {"error": described(error), "steps": plain(case.steps)}


def _awaited(result: Any) -> Any:
    return _event_loop().run_until_complete(result) if inspect.isawaitable(result) else result


async def _read_to_end(stream: AsyncIterator[Any]) -> Iterator[Any]:
    return iter([chunk async for chunk in stream])


@cache
def _event_loop() -> Any:
    """The one loop for all cases: an async client in the user's module is tied to the loop that it first ran on."""
    import asyncio

    loop = asyncio.new_event_loop()
    atexit.register(loop.close)
    return loop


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


def _serve(role: str, target: str) -> None:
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
            send({"error": described(error)})
            return
        # Whichever the role, this passes for an answer.
        send({"output": "ready", "passed": True})
        answer = call_judge if role == "judge" else _call_system
        for line in requests:
            send(answer(function, msgspec.json.decode(line)))


if __name__ == "__main__":
    _serve(*sys.argv[1:])
