"""The spans of one trace as a tree, and the `Trace` that they amount to."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from evalgate.files.write import canonical
from evalgate.importers.traces.chat import read_conversation
from evalgate.importers.traces.spans import Span, SpanKind
from evalgate.model.trace import DEFAULT_ENTRYPOINT, Message, Step, Trace


class SpanTree:
    """`spans` has each span once, before its children, and siblings in the order in which they started."""

    def __init__(self, spans: Iterable[Span]) -> None:
        # Of two copies of a span, the one that ended last is the finished one.
        by_end = sorted(spans, key=lambda span: (span.end, span.name, span.error or ""))
        self._by_id = {span.span_id: span for span in by_end}
        self.spans = self._outermost_first()
        self._roots = [span for span in self.spans if span.parent_id not in self._by_id]
        self._top_agents = self._outermost("agent")
        self._top_work = self._outermost("agent", "chain", "model", "tool")
        self._model_calls = self._by_start("model")

    def trace(self, trace_id: str) -> Trace:
        leads = self._leads()
        lead = leads[0]
        trace_input = self._input(lead)
        actual, error = self._ending(leads)
        return Trace(
            trace_id=trace_id,
            entrypoint=lead.name or DEFAULT_ENTRYPOINT,
            outcome="passed" if error is None else "failed",
            tags=tuple(sorted({tag for span in self.spans for tag in span.tags})),
            input=trace_input,
            input_messages=self._input_messages(lead, trace_input),
            actual=actual,
            error=error,
            steps=tuple(self._tool_steps() or self._steps_in_messages()),
            latency=self._latency(),
        )

    def _outermost_first(self) -> list[Span]:
        children: dict[str | None, list[Span]] = defaultdict(list)
        for span in sorted(self._by_id.values(), key=lambda span: (span.start, span.end, span.span_id), reverse=True):
            children[span.parent_id if span.parent_id in self._by_id else None].append(span)
        ordered = []
        stack = children.pop(None, [])
        while stack or children:
            if not stack:
                # Spans that are each other's parents have no root.
                _, stack = children.popitem()
            span = stack.pop()
            ordered.append(span)
            stack += children.pop(span.span_id, [])
        return ordered

    def _outermost(self, *kinds: SpanKind) -> list[Span]:
        """The spans of these kinds that are inside no other of them."""
        covered: set[str | None] = set()
        outermost = []
        for span in self.spans:
            if span.parent_id in covered:
                covered.add(span.span_id)
            elif span.kind in kinds:
                covered.add(span.span_id)
                outermost.append(span)
        return outermost

    def _by_start(self, kind: SpanKind) -> list[Span]:
        return sorted((span for span in self.spans if span.kind == kind), key=lambda span: span.start)

    def _leads(self) -> list[Span]:
        """The spans that can stand for the whole trace, the best first: agents, or else chains, or else roots."""
        if self._top_agents:
            # An unnamed agent is often the framework's own wrapper around the named one.
            named = [span for span in self.spans if span.kind == "agent" and span.name != "invoke_agent"]
            return named or self._top_agents
        chains = [span for span in self._top_work if span.kind == "chain"]
        return chains or self._roots or self.spans

    def _input(self, lead: Span) -> Any:
        """The lead's input, or else what the user asked the model. A model's raw request is the last resort."""
        if lead.kind != "model" and lead.input is not None:
            return lead.input
        for call in self._model_calls:
            if prompt := read_conversation(call.input).prompt:
                return prompt
        return lead.input

    def _input_messages(self, lead: Span, trace_input: Any) -> tuple[Message, ...]:
        """The first model call's conversation that ends with the trace's input, or else the lead's own.

        Other calls are the system's own work, such as a prompt that it has built around retrieved texts.
        """
        written_input = canonical(trace_input)
        for call in self._model_calls:
            conversation = read_conversation(call.request)
            asked = [turn.text for turn in conversation.turns if turn.role == "user"]
            if asked and canonical(asked[-1]) in written_input:
                return conversation.input_messages
        # A picture sent without a word leaves the trace with no input.
        asker = self._model_calls[0] if trace_input is None and self._model_calls else lead
        return read_conversation(asker.request).input_messages

    def _ending(self, leads: list[Span]) -> tuple[Any, str | None]:
        """The trace's output and its error."""
        lead = leads[0]
        attempts = [span for span in leads if span.name == lead.name]
        output = None if lead.kind == "model" else attempts[-1].output
        error = self._error()
        if output is not None or error is not None:
            return output, error
        calls = [span for span in self.spans if span.kind in ("model", "tool")]
        last_call = max(calls, key=lambda span: span.end, default=None)
        if last_call is not None and last_call.error:
            return None, last_call.error
        return self._last_answer(), None

    def _error(self) -> str | None:
        top_flows = [span for span in self._top_work if span.kind in ("agent", "chain")]
        return _unretried_error(self._top_agents) or _unretried_error(top_flows) or _unretried_error(self._roots)

    def _last_answer(self) -> Any:
        outputs = [call.output for call in self._model_calls if call.output is not None]
        if not outputs:
            return None
        conversation = read_conversation(outputs[-1])
        return conversation.answer if conversation.message_count else outputs[-1]

    def _tool_steps(self) -> list[Step]:
        steps = []
        for span in self._by_start("tool"):
            parent = self._by_id.get(span.parent_id or "")
            # Two instrumentations can each wrap the same call.
            if parent and parent.kind == "tool" and parent.name == span.name:
                continue
            step = Step(op=span.name, input=span.input, output=span.output)
            if span.error is not None:
                step.status, step.detail = "error", span.error
            steps.append(step)
        return steps

    def _steps_in_messages(self) -> list[Step]:
        """Where tools have no spans: the calls that the last request repeats, less those that the first was given."""
        if not self._model_calls:
            return []
        first, last = self._model_calls[0], self._model_calls[-1]
        earlier = read_conversation(first.input).steps
        return read_conversation([last.input, last.output]).steps[len(earlier) :]

    def _latency(self) -> float | None:
        started = min(span.start for span in self.spans)
        ended = max(span.end for span in self.spans)
        return round((ended - started) / 1e9, 6) if 0 < started <= ended < 2**64 else None


def _unretried_error(spans: list[Span]) -> str | None:
    """The first error that no later span of the same name makes good."""
    # A span whose parent is not in the dump is no root, and so a failed tool or HTTP call there decides nothing.
    latest = {span.name: span for span in spans if span.parent_id is None or span.kind in ("agent", "chain")}
    return next((span.error for span in latest.values() if span.error is not None), None)
