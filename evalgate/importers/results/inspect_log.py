"""The parts of an Inspect log that evalgate reads."""

from string import ascii_uppercase
from typing import Annotated, Any

from evalgate.files.source import Record, dig
from evalgate.importers.results.trials import amount, objects, only_member, tool_call
from evalgate.validation import Model, expecting


class _Dataset(Model):
    samples: int | None = None
    sample_ids: list[Any] | None = None


class _Config(Model):
    epochs: int | None = None
    sample_id: Any = None


class _Scorer(Model):
    name: str


class _Eval(Model):
    dataset: _Dataset
    task: Any = None
    model: Any = None
    config: _Config | None = None
    scorers: list[_Scorer] | None = None


class Log(Model):
    """A JSON log, or an archive's header. Each of `samples` is validated as it is read."""

    eval: _Eval
    status: str = "started"
    samples: list[Record] | None = None

    @property
    def planned_samples(self) -> int:
        epochs = self.eval.config.epochs if self.eval.config else None
        return len(self.eval.dataset.sample_ids or ()) * (epochs or 1)

    @property
    def selects_nothing(self) -> bool:
        """Whether `--sample-id` named only samples of other tasks."""
        return self.eval.config is not None and self.eval.config.sample_id == []

    @property
    def planned_scorers(self) -> set[str]:
        return {scorer.name.rpartition("/")[2] for scorer in self.eval.scorers or ()}


class _Score(Model):
    value: Any = None
    explanation: Any = None


class _Error(Model):
    message: str


class Sample(Model):
    """One case in one epoch."""

    id: Annotated[int | str, expecting("a number or a text")]
    input: Annotated[str | list[Record], expecting("a text or a list of messages")]
    epoch: int = 1
    choices: list[str] | None = None
    target: Any = None
    files: Any = None
    metadata: Any = None
    output: Record | None = None
    messages: list[Record] | None = None
    scores: dict[str, _Score] | None = None
    error: _Error | None = None
    invalidation: Any = None
    events: list[Record] | None = None
    model_usage: dict[str, Record] | None = None
    total_time: Any = None

    @property
    def question(self) -> Any:
        """Its input, without the messages' random ids or the system prompt, which belongs to the system under test."""
        if isinstance(self.input, str):
            return self.input
        return only_member([message.get("content") for message in self.input if message.get("role") != "system"])

    @property
    def expectation(self) -> Any:
        """Its target. A letter stands for its choice, which stays the same when the choices are shuffled."""
        by_letter = dict(zip(ascii_uppercase, self.choices or (), strict=False))
        targets = self.target if isinstance(self.target, list) else [self.target]
        if targets and all(isinstance(target, str) and target in by_letter for target in targets):
            return only_member(sorted(by_letter[target] for target in targets))
        return self.target or None

    @property
    def answer(self) -> Any:
        output = self.output or {}
        answer = output.get("completion", dig(output, "choices.0.message.content"))
        return answer if isinstance(answer, str | list) and answer else None

    @property
    def tool_calls(self) -> list[Record]:
        messages = self.messages or []
        results = {str(message.get("tool_call_id")): message.get("content") for message in messages}
        steps = []
        for message in messages:
            for call in objects(message.get("tool_calls")):
                steps.append(
                    tool_call(call.get("function"), call.get("arguments"), results.get(str(call.get("id", ""))))
                )
        return steps

    @property
    def cost(self) -> float | None:
        """The cost over all models, if each one's is known."""
        costs = [amount(usage.get("total_cost")) for usage in (self.model_usage or {}).values()]
        if not costs or None in costs:
            return None
        return amount(sum(filter(None, costs)))

    @property
    def was_cancelled(self) -> bool:
        return self.error is not None and self.error.message.startswith(("CancelledError", "Cancelled("))

    @property
    def was_cached(self) -> bool:
        """Whether Inspect's cache answered any call of the system under test."""
        for event in self.events or ():
            if event.get("type") == "scorer":
                break
            # A solver may have an attempt graded before the scoring begins.
            by_grader = event.get("role") == "grader" or event.get("origin") == "scorer"
            if event.get("event") == "model" and event.get("cache") == "read" and not by_grader:
                return True
        return False

    @property
    def crash(self) -> str | None:
        """Its error, if that came from the system under test."""
        if self.error is None or self.was_cancelled or self._reached_scoring():
            return None
        return self.error.message or "error"

    def _reached_scoring(self) -> bool:
        for event in self.events or ():
            if event.get("event") == "error":
                return False
            if event.get("type") == "scorer":
                return True
        return False
