"""Reading a plan's files into evidence. It is complete and redacted before anything judges it."""

from collections.abc import Callable

from evalgate.config.settings import Config
from evalgate.gate.evidence import Evidence, SuiteEvidence
from evalgate.gate.gather_checks import checks_as_before, lint_as_before, lint_findings, qa_checks, rubric_changes
from evalgate.gate.gather_suites import suites_as_before, suites_now
from evalgate.gate.locate import required_sources
from evalgate.gate.plan import Plan
from evalgate.gate.texts import case_texts
from evalgate.model.redaction import redacted


def gather(plan: Plan, add_reruns: Callable[[Evidence], None] | None = None) -> Evidence:
    rubrics = required_sources(plan.config, plan.head, plan.config.rubric_paths)
    lint = lint_findings(plan.config, rubrics)
    broken_rubrics = {finding.file for finding in lint if finding.severity == "error"}
    changes = rubric_changes(plan, [rubric for rubric in rubrics if rubric.name not in broken_rubrics])
    suites = suites_now(plan, broken_rubrics)
    checks = qa_checks(plan)
    evidence = Evidence.model_construct(
        as_of=plan.as_of,
        config=_with_case_names_redacted(plan.config),
        suites=suites,
        base=plan.base.name if plan.base else None,
        base_config=plan.base_config and _with_case_names_redacted(plan.base_config),
        suites_elsewhere=plan.suites_elsewhere if plan.other_suites else None,
        accepted=plan.accepted,
        suites_as_before=suites_as_before(plan),
        qa_as_before=checks_as_before(plan),
        lint_as_before=lint_as_before(plan),
        rubric_changes=changes,
        unreadable_at_base=plan.unreadable_at_base,
        lint=lint,
        qa=checks,
        notes=_notes(plan, suites),
    )
    if add_reruns:
        add_reruns(evidence)
    for name, suite in plan.suites.items():
        if not suites[name].broken_rubric:
            suites[name].texts = case_texts(name, suite, evidence)
    # Evidence is shared. It is redacted before it is judged, so that the copy gives the same fingerprint.
    return redacted(evidence, plan.config.redact.redactor())


def _notes(plan: Plan, suites: dict[str, SuiteEvidence]) -> list[str]:
    if plan.base is None and not plan.standalone and any(suite.baseline for suite in suites.values()):
        return ["There is no base commit, so baselines were read from this change's own files."]
    return []


def _with_case_names_redacted(config: Config) -> Config:
    """A waiver may name a case as the results do, and has to name it as the run does."""
    if not config.waivers:
        return config
    name = config.redact.redactor().name
    waivers = [waiver.model_copy(update={"case": name(waiver.case)}) for waiver in config.waivers]
    return config.model_copy(update={"waivers": type(config.waivers)(waivers)})
