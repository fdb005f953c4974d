"""What `evalgate init` did, and what it leaves to the user."""

from typing import Literal

from evalgate.model.result import Result
from evalgate.validation import Model

Action = Literal["wrote", "added to", "kept", "skipped"]


class Step(Model):
    file: str
    action: Action
    detail: str


class Setup(Result):
    kind: Literal["setup"] = "setup"
    steps: list[Step] = []
    to_do: list[str] = []

    def add(self, file: str, action: Action, detail: str) -> None:
        self.steps.append(Step(file=file, action=action, detail=detail))
