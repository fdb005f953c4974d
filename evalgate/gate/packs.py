"""A suite's pack, and whether it still matches its sources."""

from collections.abc import Sequence
from functools import cached_property

from evalgate.files.source import FieldMap, Source
from evalgate.gate.config import Config, Suite
from evalgate.gate.locate import required_sources
from evalgate.git import Tree
from evalgate.pack.drift import Drift, pack_drift
from evalgate.pack.model import DEFAULT_NAME, Pack, is_pack, read_pack


class PackFiles:
    """`named` is a pack, or its sources, given on the command line. Each part is read when it is first asked for."""

    def __init__(
        self, config: Config, suite: Suite, tree: Tree, fields: FieldMap | None = None, named: Sequence[Source] = ()
    ) -> None:
        self.config, self.suite, self.tree, self.named = config, suite, tree, named
        self.fields = FieldMap(suite.map, parent=fields)
        self.redactor = config.redact.redactor()

    def required(self, *patterns: str) -> list[Source]:
        return required_sources(self.config, self.tree, patterns, self.fields)

    @cached_property
    def pack(self) -> Pack | None:
        if len(self.named) == 1 and is_pack(self.named[0]):
            return read_pack(self.named[0])
        if self.suite.pack and not self.named:
            return read_pack(self.required(self.suite.pack)[0].unmapped())
        sources = self.named or self.required(*self.suite.sources)
        pack = self._compiled(sources, DEFAULT_NAME) if sources else None
        if pack is not None and not pack.cases:
            cause = "has no failing trace, golden trace or incident, so there is nothing to judge"
            raise sources[0].error(cause, "Check the file; to compare results, use `--run` and `--baseline`")
        return pack

    @cached_property
    def drift(self) -> Drift | None:
        if self.named or not (self.suite.pack and self.suite.sources and self.pack):
            return None
        return pack_drift(self.pack, self._compiled(self.required(*self.suite.sources), self.pack.name)) or None

    def _compiled(self, sources: Sequence[Source], name: str) -> Pack:
        from evalgate.pack.compile import compile_pack

        return compile_pack(sources, name=name, redactor=self.redactor)
