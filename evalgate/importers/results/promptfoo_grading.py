"""promptfoo's judgement of a result, in which a grader's own failure looks much like a failed assertion."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from evalgate.files.source import Record
from evalgate.importers.results.trials import CamelModel

# The assertions that ask a model, also as `not-llm-rubric` or `similar:cosine`.
_ASKS_A_MODEL = re.compile(
    r"rubric|model-graded|factuality|g-eval|relevance|context-|similar|classifier|moderation|select-best|goal-success"
)
_API_ERROR = re.compile(r"API (call |response )?error\b|Could not perform remote grading")
# Until it had the flag `graderError`, promptfoo gave the provider's message, or one of its own, as the reason.
_GRADER_ERROR = re.compile(
    r"\w*Error: |Got response: |No (output|embedding)$|Embedding not found|Rate limit exceeded"
    r"|Malformed response data|Could not (extract|parse) (JSON from|context-faithfulness)|Error parsing output: "
    r"|(\S+|Model grader) produced (a )?malformed response|(\S+ ){1,2}API (call |response )?error: "
    r"|(\S+ ){0,2}API key is not set|Request (aborted|timed out)"
)


class Grading(CamelModel):
    passed: bool | None = Field(None, alias="pass")
    score: Any = None
    reason: Any = None
    assertion: Record | None = None
    metadata: Record | None = None
    component_results: list["Grading | None"] | None = None

    @property
    def is_outage(self) -> bool:
        reason = str(self.reason)
        if (self.metadata or {}).get("graderError") is True or _API_ERROR.match(reason):
            return True
        asks_a_model = _ASKS_A_MODEL.search(str((self.assertion or {}).get("type")))
        return bool(asks_a_model and not self.score and _GRADER_ERROR.match(reason))

    def failed_assertions(self) -> Iterator["Grading"]:
        if not self.component_results and self.passed is False:
            yield self
        for component in self.component_results or ():
            if component:
                yield from component.failed_assertions()
