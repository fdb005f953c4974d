"""What to judge: the config and the options, resolved into suites with their inputs at the head and at the base."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING, Literal, TypeVar

from evalgate.config.settings import PATH_KEYS, Acceptance, Config, Suite, today
from evalgate.errors import EvalgateError
from evalgate.files.source import FieldMap, Input, Source
from evalgate.files.tree import Disk, Tree, find
from evalgate.gate.acceptance import added_acceptances
from evalgate.gate.base import choose_base, config_at
from evalgate.gate.inputs import Inputs
from evalgate.gate.locate import nothing_configured
from evalgate.gate.options import NO_HISTORY, Options, by_suite, file_name
from evalgate.git.command import GitError
from evalgate.git.repository import Repository
from evalgate.git.snapshot import Snapshot
from evalgate.importers.detect import detect

if TYPE_CHECKING:
    from evalgate.gate.history.store import Store

_Content = TypeVar("_Content")


@dataclass
class SuitePlan:
    """`baselines` are what the run is held against. `head_baselines` are this change's own, which may differ."""

    name: str
    head: Inputs
    base: Inputs | None
    baselines: Sequence[Source]
    head_baselines: Sequence[Source]
    uses_history: bool  # in place of those, once it has a record
    ran: Literal["ran", "skipped"] | None = None  # by `evalgate run`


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
    # The base commit's suites that this change removes or reads otherwise, over whatever it leaves of their files.
    suites_as_before: dict[str, SuitePlan] = field(default_factory=dict)
    accepted: list[Acceptance] = field(default_factory=list)  # those that this change adds
    unreadable_at_base: list[str] = field(default_factory=list)
    other_suites: set[str] = field(default_factory=set)  # those that `--suite` leaves out
    suites_elsewhere: int = 0  # how many of them share the false-block rate
    history: "Store | None" = None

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
        history = (self.history.tip or NO_HISTORY) if self.history else None
        return self.options.command(config_file, base, history, self.as_of if self.config.waivers else None)

    def read_at_base(self, read: Callable[[], _Content]) -> _Content | None:
        """None for a file that is broken at the base commit, which must not stop the change that mends it."""
        try:
            return read()
        except GitError:
            raise
        except EvalgateError as error:
            file = error.file or ""
            if self.base and file.startswith(self.base.label) and file not in self.unreadable_at_base:
                self.unreadable_at_base.append(file)
            return None


@contextmanager
def open_plan(options: Options, head: Tree, written: Config) -> Iterator[Plan]:
    """The plan for a project whose config, as `head` has it, is `written`. The base can be read inside the block."""
    standalone = options.is_standalone(written)
    others = options.other_suites(written)
    config = options.laid_over(written, standalone, others)
    if not (config.suites or config.rubrics or config.qa):
        raise nothing_configured(written, "Give a pack or `--run FILE --baseline FILE`, or run `evalgate init`")

    base = None if standalone and options.base is None else choose_base(written, head, options)
    with ExitStack() as stack:
        plan = Plan(options=options, standalone=standalone, head=head, config=config, base=base, other_suites=others)
        plan.suites_elsewhere = sum(written.suites[name].shares_false_blocks for name in others)
        if base is not None:
            _add_base_config(plan, stack.enter_context(base), written)
        _add_suites(plan)
        if any(suite.uses_history for suite in (*plan.suites.values(), *plan.suites_as_before.values())):
            plan.history = _open_history(plan, stack)
        yield plan


def _open_history(plan: Plan, stack: ExitStack) -> "Store | None":
    """A hook goes by what has been fetched already."""
    from evalgate.gate.history.remote import Remote
    from evalgate.gate.history.store import open_store

    options = plan.options
    if plan.base is None:
        if options.in_ci:
            raise EvalgateError("there is no base commit to find the history of", "Install git before the checkout")
        return None
    remote = Remote(plan.base.repository)
    is_hook = isinstance(plan.head, Snapshot)
    return stack.enter_context(open_store(remote, pinned=options.history, may_fetch=not is_hook, in_ci=options.in_ci))


def _add_base_config(plan: Plan, base: Snapshot, written: Config) -> None:
    try:
        base_config = config_at(base, written, plan.head)
    except GitError:
        raise
    except EvalgateError as error:
        plan.unreadable_at_base.append(str(error.file))
        return
    plan.accepted = added_acceptances(written, _config_at_fork(plan, written) or base_config)
    if base_config is not None:
        standalone = plan.standalone and written.file is not None
        plan.base_config = plan.options.laid_over(base_config, standalone, plan.other_suites)


def _config_at_fork(plan: Plan, written: Config) -> Config | None:
    """A hook's base is the last commit, but an acceptance holds for the whole branch."""
    head = plan.head
    if not written.accepted or not isinstance(head, Snapshot) or not (fork := head.repository.fork_point()):
        return None
    with Snapshot.at(head.repository, fork) as snapshot, suppress(EvalgateError):
        return config_at(snapshot, written, head)
    return None


def _add_suites(plan: Plan) -> None:
    options, config = plan.options, plan.config
    has_results = any(suite.has_results or suite.pack for suite in config.suites.values())
    if options.baselines and not options.runs and not has_results:
        raise EvalgateError("there is a baseline but no run to compare with it", "Add `--run FILE`")
    runs = by_suite(options.runs, config)
    baselines = by_suite(options.baselines, config)
    pack = _named_pack(options)

    for name, suite in config.suites.items():
        head = Inputs(config, suite, plan.head, options.fields, named_pack=pack).with_kept_results(name)
        head.named_runs = named_sources(runs[name], head.fields)
        plan.suites[name] = _suite_plan(plan, name, head, _base_inputs(plan, name), baselines[name])
        if options.in_ci and suite.baseline and not suite.history and not baselines[name]:
            _require_baseline(plan, name, config.path(suite.baseline))
    _add_suites_as_before(plan, runs, baselines)


def _add_suites_as_before(
    plan: Plan, runs: Mapping[str, Sequence[Input]], baselines: Mapping[str, Sequence[Input]]
) -> None:
    if plan.base_config is None:
        return
    config = plan.config
    for name in sorted(plan.base_config.suites):
        base = _base_inputs(plan, name)
        if base and (name not in config.suites or _reading(base.suite) != _reading(config.suites[name])):
            head = replace(base, tree=plan.head)
            head.named_runs = named_sources(runs.get(name, []), head.fields)
            plan.suites_as_before[name] = _suite_plan(plan, name, head, base, baselines.get(name, []))


def _require_baseline(plan: Plan, name: str, path: str) -> None:
    """In CI, nobody is there to see that nothing was compared."""
    suite = plan.suites[name]
    if not suite.baselines and not suite.head_baselines:
        remedy = f"Record it with `evalgate baseline --suite {shlex.quote(name)}` and commit it, or correct the path"
        raise EvalgateError("is a suite's baseline, but is in neither this change nor the base commit", remedy, path)
    if Repository.around(plan.config.path(".")) is None:
        cause = "this folder is not in a git repository, so the baselines would be this change's own"
        raise EvalgateError(
            cause, "Install git before the checkout, or name a baseline from elsewhere with `--baseline`"
        )


def _reading(suite: Suite) -> list[object]:
    """The settings that say which files a suite has, and how to read them."""
    keys = (*PATH_KEYS, "command", "history", "scorers", "map", "scale", "lower_is_better", "higher_is_better")
    return [getattr(suite, key, None) for key in keys]


def _named_pack(options: Options) -> list[Source]:
    sources = named_sources(options.inputs, options.fields)
    for source in sources:
        if detect(source).kind in ("run", "baseline"):
            raise source.error("holds results, not a pack or traces", "Pass it with `--run`, and add `--baseline`")
    return sources


def named_sources(files: Sequence[Input], fields: FieldMap) -> list[Source]:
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


def _suite_plan(plan: Plan, name: str, head: Inputs, base: Inputs | None, named: Sequence[Input]) -> SuitePlan:
    """Baselines come from the base commit, unless git does not hold them, as with a downloaded artifact."""
    on_head = named_sources(named, head.fields)
    if not named and head.baseline_file:
        on_head = [head.baseline_file]
    baselines = on_head
    if plan.base is not None and named:
        baselines = _named_baselines(plan.base, named, on_head, head.fields)
    elif plan.base is not None and base is not None:
        baselines = _configured_baseline(plan.base, head, base, on_head)
    return SuitePlan(name, head, base, baselines, on_head, uses_history=head.suite.history and not named)


def _named_baselines(commit: Snapshot, named: Sequence[Input], on_head: list[Source], fields: FieldMap) -> list[Source]:
    committed = [source for file in named for source in find(commit, file_name(file), fields)]
    if not committed:
        return on_head
    return committed + [source for source in on_head if not commit.repository.tracks(source.name)]


def _configured_baseline(commit: Snapshot, head: Inputs, base: Inputs, on_head: list[Source]) -> list[Source]:
    if base.baseline_file:
        return [base.baseline_file]
    if not head.suite.baseline:
        return []
    path = head.config.path(head.suite.baseline)
    committed = commit.source(path, head.fields)
    if committed:
        return [committed]
    return on_head if commit.repository.ignores(path) else []
