"""The objects that the user's functions receive. A replay's worker imports this, so it must not import pydantic."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import msgspec

from evalgate.model.json_values import same_json
from evalgate.redact import Redactor
from evalgate.redact.pairing import paired_by_place, placeholders_of, renamed

_REDACTOR = Redactor()
_Step = dict[str, Any]
_Live = Callable[..., Any] | None


class Question(NamedTuple):
    """What a judge is asked: does this output, with these steps, meet the criterion?"""

    id: str
    criterion: str
    input: Any
    messages: list[dict[str, Any]]
    output: Any
    steps: list[_Step]


class ReplayCase:
    """One trial of one case, with the tool results that were recorded for it."""

    def __init__(self, request: dict[str, Any]) -> None:
        self.id: str = request["id"]
        self.trial: int = request["trial"]
        self.entrypoint: str = request["entrypoint"]
        self.input: Any = request["input"]
        self.messages: list[dict[str, Any]] = request["messages"]
        self.recorded: list[_Step] = request["recorded"]
        self.steps: list[_Step] = []
        self._used: set[int] = set()

    def tool(self, name: str, arguments: Any = None, live: _Live = None) -> Any:
        """The result recorded for this very call, or else that of `live(**arguments)`. The call becomes a step.

        If `live` is an `async` function, the result is to be awaited, whether it was recorded or not.
        """
        if inspect.iscoroutinefunction(live) or inspect.iscoroutinefunction(type(live).__call__):
            return self.async_tool(name, arguments, live)
        return self._call(name, arguments, live)

    async def async_tool(self, name: str, arguments: Any = None, live: _Live = None) -> Any:
        """As `tool`, but always to be awaited: for no `live`, or a plain function that returns an awaitable."""
        result = self._call(name, arguments, live)
        return await result if inspect.isawaitable(result) else result

    def _call(self, name: str, arguments: Any, live: _Live) -> Any:
        step: _Step = {"op": name, "input": plain(arguments)}
        self.steps.append(step)
        recorded = self._recording(name, step["input"])
        if recorded is not None:
            step.update(output=recorded["output"], status=recorded["status"], detail=recorded["detail"], recorded=True)
            if recorded["status"] == "error":
                raise RuntimeError(recorded["detail"] or f"{name} failed")
            return plain(recorded["output"])
        with _noting_failure(step):
            if live is None:
                raise LookupError(f"no result of {name} is recorded for {step['input']}; pass `live` to get one")
            result = live(**(arguments or {}))
        if inspect.isawaitable(result):
            return _noted_when_done(step, result)
        step["output"] = plain(result)
        return result

    def _recording(self, name: str, arguments: Any) -> dict[str, Any] | None:
        """The first recording of this call that has not been used, or else the last one."""
        fitting = []
        for position, step in enumerate(self.recorded):
            if step["op"] == name and _is_same_call(arguments, step["input"]):
                fitting.append(position)
        if not fitting:
            return None
        unused = [position for position in fitting if position not in self._used]
        chosen = unused[0] if unused else fitting[-1]
        self._used.add(chosen)
        return self.recorded[chosen]


def _is_same_call(arguments: Any, recorded: Any) -> bool:
    if same_json(recorded, arguments) or (arguments in (None, {}) and recorded in (None, {})):
        return True
    # The pack is redacted, and the code may have come by the real value.
    if not placeholders_of(recorded):
        return False
    record = _REDACTOR.record(arguments, recorded)
    safe = record.redact(arguments)
    stored_names = paired_by_place(safe, recorded, record.placeholders.handed_out())
    return same_json(recorded, renamed(safe, stored_names))


async def _noted_when_done(step: _Step, pending: Awaitable[Any]) -> Any:
    with _noting_failure(step):
        result = await pending
    step["output"] = plain(result)
    return result


@contextmanager
def _noting_failure(step: _Step) -> Iterator[None]:
    try:
        yield
    except BaseException as error:  # A call that timed out is cancelled, which is no `Exception`.
        step |= {"status": "error", "detail": described(error)}
        raise


def plain(value: Any) -> Any:
    """A copy as JSON has it. Dataclasses and pydantic models become objects, and anything else its text."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=_encodable))


def _encodable(value: Any) -> Any:
    for method in ("model_dump", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    return str(value)


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ").encode(errors="replace").decode()
