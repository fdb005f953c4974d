"""What a pack says about a release before any run."""

from typing import Literal

from evalgate.model.result import Level, OwnText, Result
from evalgate.pack.model import Pack, PackCase, PackRubric
from evalgate.pack.risk import Assessment, RiskPolicy


class PackReport(Result):
    """A pack's release report: its cases and rubrics, and the verdict while every case is open."""

    kind: Literal["pack_report"] = "pack_report"
    name: str
    pack_id: OwnText
    policy: RiskPolicy
    assessment: Assessment
    cases: list[PackCase]
    rubrics: list[PackRubric]

    @classmethod
    def of(cls, pack: Pack) -> "PackReport":
        return cls(
            name=pack.name,
            pack_id=pack.pack_id,
            policy=pack.policy,
            assessment=pack.without_run(),
            cases=pack.cases,
            rubrics=pack.rubrics,
        )

    @property
    def level(self) -> Level:
        return self.assessment.verdict
