"""What one input adds to a report."""

from collections.abc import Sequence
from typing import NamedTuple

from evalgate.report.document import Block
from evalgate.report.junit import Suites
from evalgate.report.v1 import Report


class Part(NamedTuple):
    """Where an input has a view of its own, that is shown in place of the report's bare records."""

    report: Report
    findings: Sequence[Block] | None = None
    evidence: Sequence[Block] | None = None
    tests: Suites | None = None
