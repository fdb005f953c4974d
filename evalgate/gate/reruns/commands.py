"""`evalgate run`: each suite's command, then the gate, with reruns of what is in doubt."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property

from evalgate.config.settings import RESULT_KEYS, Config
from evalgate.errors import EvalgateError
from evalgate.files.tree import Disk
from evalgate.gate.decide import Decision, judged
from evalgate.gate.evidence import Evidence
from evalgate.gate.freshness import Change
from evalgate.gate.gather import gather
from evalgate.gate.inputs import Inputs
from evalgate.gate.kept import forget, keep
from evalgate.gate.options import Options
from evalgate.gate.plan import Plan, SuitePlan, open_plan
from evalgate.gate.reruns.runner import Runner
from evalgate.gate.reruns.settling import Harnesses, Settler, no_base
from evalgate.gate.reruns.side import Harness
from evalgate.harness.checkout import Checkout, Outputs, checked_out
from evalgate.harness.dependencies import changed_set_up
from evalgate.harness.wanted import Wanted
from evalgate.model.run import Run
from evalgate.text import quote


@dataclass
class Commands:
    """How commands are run: in which environment, for how many extra trials, and whom to tell of the progress."""

    environment: Mapping[str, str]
    max_extra: int | None = None
    tell: Callable[[str], None] = lambda _: None

    def run_in_full(self, name: str, inputs: Inputs) -> None:
        """The results take the place of any earlier ones."""
        self.tell(f"Running {quote(name)}")
        forget(inputs.config, name)
        try:
            with self.runner(inputs).results(None) as results:
                inputs.read_from(keep(inputs.config, name, results))
        except EvalgateError as error:
            raise EvalgateError(f"in {quote(name)}, {error.cause}", error.remedy, error.file, error.line) from None

    def runner(self, inputs: Inputs) -> Runner:
        return Runner(inputs, os.path.abspath(inputs.config.path(".")), self.environment)

    def decide(self, options: Options, config: Config) -> Decision:
        with open_plan(options, Disk(), config) as plan, ExitStack() as stack:
            if not any(suite.head.suite.command for suite in plan.suites.values()):
                remedy = "Give a suite a `command`, or use `evalgate gate` for results that exist already"
                raise EvalgateError("there is no command to run", remedy, config.file)
            session = _Session(plan, self, stack)
            session.run_in_full()
            evidence = gather(plan, session.add_reruns)
        return judged(plan, evidence, plan.command.replace("evalgate gate", "evalgate run", 1))


@dataclass
class _Session:
    plan: Plan
    commands: Commands
    stack: ExitStack
    _began: float = field(default_factory=time.time)
    _as_before: list[str] = field(default_factory=list)

    def run_in_full(self) -> None:
        plan = self.plan
        inputs_by_command: dict[str, Inputs] = {}
        for name, suite in plan.suites.items():
            command = suite.head.suite.command
            if not command:
                continue
            if self._is_spared(suite):
                suite.ran = "skipped"
                continue
            suite.ran = "ran"
            if not suite.head.named_runs:
                self.commands.run_in_full(name, suite.head)
            inputs_by_command[command] = suite.head

        for name, suite in plan.suites_as_before.items():
            command = suite.head.suite.command
            if command in inputs_by_command:
                suite.head.read_from(inputs_by_command[command].results_folder)
                suite.ran = "ran"
            elif command and not any(entry.suite in (None, name) for entry in plan.accepted):
                self._run_as_before(name, suite)

    def _is_spared(self, suite: SuitePlan) -> bool:
        base = self.plan.base
        if not base or not suite.base or suite.head.named_runs:
            return False
        return Change(base, suite.head, suite.base).is_elsewhere()

    def _run_as_before(self, name: str, suite: SuitePlan) -> None:
        """A new command could hide what the old one would show of this change. The old one may well be gone."""
        self.commands.tell(f"Running the base commit's command for {quote(name)} on this change")
        runner = self.commands.runner(suite.head)
        try:
            with runner.leaving_own_files():
                suite.head.read_from(self.stack.enter_context(runner.results(None)))
        except EvalgateError:
            suite.head.read_from(None)
        else:
            suite.ran = "ran"
            self._as_before.append(name)

    def add_reruns(self, evidence: Evidence) -> None:
        settler = Settler(self.commands.max_extra, self.commands.tell)
        for name, suite in self.plan.suites.items():
            if suite.ran == "ran":
                settler.settle(evidence, name, self._harnesses(suite, evidence.suites[name].run))
        if self.plan.base_config:
            before = evidence.model_copy(update={"config": self.plan.base_config, "suites": evidence.suites_as_before})
            for name in self._as_before:
                settler.settle(before, name, self._harnesses(self.plan.suites_as_before[name], before.suites[name].run))

    def _harnesses(self, suite: SuitePlan, full: Run | None) -> Harnesses:
        head = self.commands.runner(suite.head)
        head.tool = full.provenance.tool if full and full.provenance else None
        if self.plan.base is None:
            return Harnesses(head, no_base)
        return Harnesses(head, self._base_harness(suite, head), changed_set_up(self.plan.base))

    def _base_harness(self, suite: SuitePlan, head: Runner) -> Harness:
        """The base's own command, scored as the change is. It is checked out only once it is needed."""
        inputs, folder = head.inputs, head.folder
        if suite.base and suite.base.suite.command:
            base_settings = {key: getattr(suite.base.suite, key) for key in ("command", "map", "scale", *RESULT_KEYS)}
            inputs = replace(inputs, suite=inputs.suite.model_copy(update=base_settings))
            folder = os.path.abspath(suite.base.config.path("."))

        def call(wanted: Sequence[Wanted] | None) -> Run:
            checkout = self._checkout
            here = checkout.counterpart(folder)
            if not os.path.isdir(here):
                raise EvalgateError("it does not have the project's folder", "Merge the project first")
            return Runner(inputs, here, checkout.environment(head.environment), head.tool)(wanted)

        return call

    @cached_property
    def _checkout(self) -> Checkout:
        plan = self.plan
        assert plan.base
        results = [plan.config.path(path) for suite in plan.config.suites.values() for path in suite.result_paths]
        outputs = Outputs([os.path.realpath(path) for path in results], self._began)
        return self.stack.enter_context(checked_out(plan.base.repository, plan.base.name, outputs))
