"""What to judge: the config and the options, resolved into suites with their inputs at the head and at the base."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from datetime import date

from evalgate.config.settings import Config, today
from evalgate.errors import EvalgateError
from evalgate.files.source import FieldMap, Input, Source
from evalgate.gate.base import choose_base, config_at
from evalgate.gate.inputs import Inputs
from evalgate.gate.locate import nothing_configured
from evalgate.gate.options import Options, by_suite, file_name
from evalgate.git import Disk, GitError, Snapshot, Tree, find
from evalgate.importers.detect import detect


@dataclass
class SuitePlan:
    """`baselines` are what the run is held against. `head_baselines` are this change's own, which may differ."""

    head: Inputs
    base: Inputs | None
    baselines: Sequence[Source]
    head_baselines: Sequence[Source]


@dataclass(kw_only=True)
class Plan:
    """Both configs have the options laid over them. Outside git there is no `base` and no `base_config`."""

    options: Options
    standalone: bool
    head: Tree
    config: Config
    base: Snapshot | None = None
    base_config: Config | None = None
    suites: dict[str, SuitePlan] = field(default_factory=dict)
    # The base commit's suites that this change takes out, with whatever it leaves of their files.
    removed_suites: dict[str, SuitePlan] = field(default_factory=dict)
    unreadable_at_base: list[str] = field(default_factory=list)

    @property
    def as_of(self) -> date:
        return self.options.as_of or today()

    @property
    def uses_config(self) -> bool:
        """Whether the config gives more than the policy, waivers and redaction."""
        return not self.standalone or self.options.config is not None

    @property
    def command(self) -> str:
        """The command line that gives the same verdict."""
        config_file = self.config.file if self.uses_config else None
        base = self.base.name if self.base else None
        return self.options.command(config_file, base, self.as_of if self.config.waivers else None)


@contextmanager
def open_plan(options: Options, head: Tree, written: Config) -> Iterator[Plan]:
    """The plan for a project whose config, as `head` has it, is `written`. The base can be read inside the block."""
    standalone = options.is_standalone(written)
    config = options.laid_over(written, standalone)
    if not (config.suites or config.rubrics or config.qa):
        raise nothing_configured(written, "Give a pack or `--run FILE --baseline FILE`, or run `evalgate init`")

    base = None if standalone and options.base is None else choose_base(written, head, options)
    with base or nullcontext():
        plan = Plan(options=options, standalone=standalone, head=head, config=config, base=base)
        if base is not None:
            _add_base_config(plan, base, written)
        _add_suites(plan)
        yield plan


def _add_base_config(plan: Plan, base: Snapshot, written: Config) -> None:
    try:
        base_config = config_at(base, written, plan.head)
    except GitError:
        raise
    except EvalgateError as error:
        plan.unreadable_at_base.append(str(error.file))
        return
    if base_config is not None:
        plan.base_config = plan.options.laid_over(base_config, plan.standalone and written.file is not None)


def _add_suites(plan: Plan) -> None:
    options, config = plan.options, plan.config
    has_results = any(suite.result_paths or suite.pack for suite in config.suites.values())
    if options.baselines and not options.runs and not has_results:
        raise EvalgateError("there is a baseline but no run to compare with it", "Add `--run FILE`")
    runs = by_suite(options.runs, config)
    baselines = by_suite(options.baselines, config)
    pack = _named_pack(options)

    for name, suite in config.suites.items():
        head = Inputs(config, suite, plan.head, options.fields, named_pack=pack)
        head.named_runs = _named_sources(runs[name], head.fields)
        plan.suites[name] = _suite_plan(plan, head, _base_inputs(plan, name), baselines[name])
    for name in sorted(plan.base_config.suites if plan.base_config else ()):
        if name not in config.suites and (base := _base_inputs(plan, name)):
            plan.removed_suites[name] = _suite_plan(plan, replace(base, tree=plan.head), base, [])


def _named_pack(options: Options) -> list[Source]:
    sources = [Source.of(file, options.fields) for file in options.inputs]
    for source in sources:
        if detect(source).kind in ("run", "baseline"):
            raise source.error("holds results, not a pack or traces", "Pass it with `--run`, and add `--baseline`")
    return sources


def _named_sources(files: Sequence[Input], fields: FieldMap) -> list[Source]:
    sources = []
    for file in files:
        matches = find(Disk(), file, fields) if isinstance(file, str) else []
        sources += matches or [Source.of(file, fields)]
    return sources


def _base_inputs(plan: Plan, name: str) -> Inputs | None:
    if plan.base is None:
        return None
    # A suite that is new to the config may still have its files at the base commit, as after a rename.
    config = plan.base_config if plan.base_config and name in plan.base_config.suites else plan.config
    return Inputs(config, config.suites[name], plan.base, plan.options.fields)


def _suite_plan(plan: Plan, head: Inputs, base: Inputs | None, named: Sequence[Input]) -> SuitePlan:
    """Baselines come from the base commit, unless git does not hold them, as with a downloaded artifact."""
    on_head = _named_sources(named, head.fields)
    if not named and head.baseline_file:
        on_head = [head.baseline_file]
    if plan.base is None or base is None:
        return SuitePlan(head, None, on_head, on_head)

    repository = plan.base.repository
    if named:
        committed = [source for file in named for source in find(plan.base, file_name(file), head.fields)]
        untracked = [source for source in on_head if not committed or not repository.tracks(source.name)]
        return SuitePlan(head, base, committed + untracked, on_head)

    path = head.suite.baseline and head.config.path(head.suite.baseline)
    if source := base.baseline_file or (path and plan.base.source(path)):
        return SuitePlan(head, base, [source], on_head)
    if path and repository.ignores(path):
        if plan.options.in_ci:
            on_head = head.required(str(head.suite.baseline))
        return SuitePlan(head, base, on_head, on_head)
    return SuitePlan(head, base, [], on_head)
