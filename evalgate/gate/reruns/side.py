"""One commit's supply of fresh trials, from a harness that may do more or less than it is asked to."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from evalgate.errors import EvalgateError
from evalgate.gate.reruns.facts import Spent
from evalgate.harness.command import TimedOut
from evalgate.harness.wanted import Wanted
from evalgate.model.collect import RunBuilder
from evalgate.model.row import PASS_THRESHOLD
from evalgate.model.run import NOT_RUN, Run
from evalgate.model.variants import VARIANT

# It gives a run of these cases, or of every case once.
Harness = Callable[[Sequence[Wanted] | None], Run]


def wanted_cases(trials: Mapping[str, int], names: Mapping[str, str]) -> list[Wanted]:
    return [Wanted(id=id, trials=number, name=names.get(id)) for id, number in sorted(trials.items())]


def eval_calls(trials: Mapping[str, int], names: Mapping[str, str]) -> int:
    """One reply serves all the scorers of a case."""
    by_name: dict[str, int] = {}
    for id, number in trials.items():
        name = names.get(id, id)
        by_name[name] = max(number, by_name.get(name, 0))
    return sum(by_name.values())


def trials_of(run: Run) -> dict[str, int]:
    return {id: len(case.trials) - case.trials.count(NOT_RUN) for id, case in run.cases.items()}


class Side:
    """`full` is the change's full run. `least_calls` is what any call costs, if the harness always runs everything."""

    def __init__(self, harness: Harness, full: Run, spent: Spent) -> None:
        self.harness, self.full, self.spent = harness, full, spent
        self.full_price = eval_calls(dict.fromkeys(full.cases, 1), full.harness_names)
        self.least_calls = 0
        self.knows_names = False
        self._names = dict(full.harness_names)
        self._cannot_choose = False
        self._not_here: set[str] = set()
        self.know_as({})

    def know_as(self, own_ids: Mapping[str, str]) -> None:
        """`own_ids` are this commit's ids for the cases that the change renames."""
        self._own_ids = own_ids
        self._head_ids = {id: id for id in self.full.cases if id not in own_ids}
        self._head_ids |= {own: id for id, own in own_ids.items()}

    def price(self, trials: Mapping[str, int]) -> int:
        return max(eval_calls(trials, self.full.harness_names), self.least_calls * max(trials.values(), default=0))

    def in_full(self) -> Run:
        """Under this commit's own ids."""
        self.knows_names = True
        run = self._call(None)
        self._names = dict(run.harness_names)
        return run

    def rerun(self, trials: Mapping[str, int], may_spend: Callable[[int], bool]) -> Run:
        """It calls again for as long as that brings trials that are still lacking."""
        lacking = {self._own_ids.get(id, id): number for id, number in trials.items()}
        runs: list[Run] = []
        while lacking and (not runs or may_spend(self.price(dict.fromkeys(lacking, 1)))):
            runs.append(self._fresh(lacking, may_spend))
            got = trials_of(runs[-1])
            lacking = {id: number - got[id] for id, number in lacking.items() if 0 < got.get(id, 0) < number}
        return self._under_head_ids(runs)

    def _under_head_ids(self, runs: Sequence[Run]) -> Run:
        """As one run, without the cases that the change does not have."""
        builder = RunBuilder(PASS_THRESHOLD)
        for run in runs:
            builder.add_run(replace(run, pass_threshold=None))
        cases = {self._head_ids[own]: case for own, case in builder.run().cases.items() if own in self._head_ids}
        for id, case in cases.items():
            case.id = id
        return Run(cases, runs[0].pass_threshold)

    def _fresh(self, lacking: Mapping[str, int], may_spend: Callable[[int], bool]) -> Run:
        run = self.in_full() if self._cannot_choose else self._chosen(lacking, may_spend)
        cached = set(run.cached)
        if lacking.keys() <= cached:
            raise EvalgateError("its replies came from a cache, and so are no trials", "Turn the harness's cache off")
        return replace(run, cases={id: case for id, case in run.cases.items() if id not in cached})

    def _chosen(self, lacking: Mapping[str, int], may_spend: Callable[[int], bool]) -> Run:
        """Just these cases; or, if the harness does not find them by their names, a full run."""
        try:
            run = self._under_full_ids(self._call(wanted_cases(lacking, self._names)), lacking)
        except EvalgateError as error:
            if isinstance(error, TimedOut) or not may_spend(self.full_price):
                raise
            run = Run()
        if len(run.cases) >= len(self.full.cases) and self.price(lacking) < self.full_price:
            self.least_calls = self.full_price
        absent = lacking.keys() - run.cases.keys() - self._not_here
        if not absent or not may_spend(self.full_price):
            return run
        # On the base, the cases may only have had other names.
        knew_names = self.knows_names
        run = self.in_full()
        self._not_here |= absent - run.cases.keys()
        if knew_names and not absent <= self._not_here:
            self._cannot_choose, self.least_calls = True, self.full_price
        return run

    def _under_full_ids(self, run: Run, wanted: Mapping[str, int]) -> Run:
        """An id can depend on what else is in the file, as when two cases share a name."""
        absent = {_name_and_variant(id, self._names): id for id in wanted if id not in run.cases}
        ids = {id: id for id in run.cases}
        for id in run.cases.keys() - self._head_ids.keys():
            namesake = absent.get(_name_and_variant(id, run.harness_names))
            # A name may be a position, at which the base has another case.
            if namesake in self._head_ids and run.cases[id].digest == self.full.cases[self._head_ids[namesake]].digest:
                ids[id] = namesake
        cases = {ids[id]: case for id, case in run.cases.items()}
        return replace(run, cases=cases, cached=[ids[id] for id in run.cached])

    def _call(self, wanted: Sequence[Wanted] | None) -> Run:
        started = time.perf_counter()
        try:
            run = self.harness(wanted)
        finally:
            self.spent.calls += 1
            self.spent.seconds = round(self.spent.seconds + time.perf_counter() - started, 3)
        self.spent.trials += eval_calls(trials_of(run), run.harness_names)
        costs = {run.harness_names.get(id, id): sum(case.cost) for id, case in run.cases.items() if case.cost}
        if costs:
            self.spent.cost = round((self.spent.cost or 0) + sum(costs.values()), 9)
        return run


def _name_and_variant(id: str, names: Mapping[str, str]) -> tuple[str, str]:
    variant = VARIANT.search(id)
    return names.get(id, id), variant[1] if variant else ""
