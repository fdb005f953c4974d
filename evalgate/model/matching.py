"""Which case of an earlier run is which of a later one, when cases can be renamed, renumbered and edited."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from unicodedata import normalize

from evalgate.model.digests import NO_EXPECTATION, UNKNOWN, halves
from evalgate.model.run import Case, Run
from evalgate.model.variants import cases_by_scorer, full_name, split_variant, with_scorers_as_criteria

Digests = Mapping[str, str | None]
# The halves of a digest: what was asked, and what was expected.
_Content = tuple[str, str]


@dataclass
class Matching:
    """Cases go by their later ids. One that is named nowhere here is the same case under the same id, or new."""

    earlier_ids: dict[str, str] = field(default_factory=dict)  # of those that were renamed
    edited: list[str] = field(default_factory=list)  # another input under the same id
    new_expectations: list[str] = field(default_factory=list)
    # When most inputs differ, it is more likely a prompt that changed than the cases, so they stay the same cases.
    mostly_edited: bool = False
    by_scorer: dict[str, dict[str, Case]] = field(default_factory=dict)  # those that were one case for each scorer

    def other_cases(self) -> set[str]:
        """Those about which the earlier trials say nothing."""
        return set(self.new_expectations).union(() if self.mostly_edited else self.edited)

    def carried_over(self, earlier: Run) -> Run:
        """The earlier run under the later ids, without the cases that have become others."""
        others = self.other_cases()
        if self.by_scorer:
            earlier = with_scorers_as_criteria(earlier, self.by_scorer)
        if not self.earlier_ids and not others:
            return earlier
        later_ids = {old: new for new, old in self.earlier_ids.items()}
        cases = {}
        for id, case in earlier.cases.items():
            is_displaced = id in self.earlier_ids and id not in later_ids
            later = f"{id} (as it was)" if is_displaced else later_ids.get(id, id)
            if later not in others:
                cases[later] = case if later == id else replace(case, id=later)
        return replace(earlier, cases=cases)


def match_runs(earlier: Run, later: Run) -> Matching:
    by_scorer = cases_by_scorer(earlier, later)
    if by_scorer:
        earlier = with_scorers_as_criteria(earlier, by_scorer)
    rewritten = _rewritten_ids(earlier, later)
    matching = Matching()
    if any(case.digest for case in earlier.cases.values()):
        earlier_digests = {rewritten.get(id, id): case.digest for id, case in earlier.cases.items()}
        matching = match_cases(earlier_digests, _digests(later))
    written_as = {new: old for old, new in rewritten.items()}
    moved = set(matching.earlier_ids.values())
    renamed = {new: written_as.get(old, old) for new, old in matching.earlier_ids.items()}
    matching.earlier_ids = {new: old for new, old in written_as.items() if new not in moved} | renamed
    matching.by_scorer = by_scorer
    return matching


def _rewritten_ids(earlier: Run, later: Run) -> dict[str, str]:
    """The later id of each case whose id changed with what else is in its file, or with the operating system."""
    gone, new = earlier.cases.keys() - later.cases.keys(), later.cases.keys() - earlier.cases.keys()
    pairs: dict[str, str] = {}
    if not gone or not new:
        return pairs
    # `full_name` finds a case after a provider or prompt was added or removed.
    for key in (_portable_id, full_name, _case_of_variant):
        for old_ids, new_ids in _alike({id: key(id, earlier) for id in gone}, {id: key(id, later) for id in new}):
            if len(old_ids) == len(new_ids) == 1:
                pairs[old_ids[0]] = new_ids[0]
        gone -= pairs.keys()
        new -= set(pairs.values())
    return pairs


def _portable_id(id: str, _: Run) -> str:
    return normalize("NFC", id).replace("\\", "/")


def _case_of_variant(id: str, run: Run) -> str | None:
    """Finds a case after one of several providers or prompts was edited or swapped."""
    case, _ = split_variant(id)
    is_variant = case != id and run.cases[id].group == case
    return case if is_variant else None


def _alike(earlier: Mapping[str, object], later: Mapping[str, object]) -> Iterable[tuple[list[str], list[str]]]:
    """From a key for each id: the earlier and the later ids that have each key. None is no key."""
    ids_by_key: defaultdict[object, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for id, key in earlier.items():
        ids_by_key[key][0].append(id)
    for id, key in later.items():
        ids_by_key[key][1].append(id)
    ids_by_key.pop(None, None)
    return ids_by_key.values()


def _digests(run: Run) -> Digests:
    return {id: case.digest for id, case in run.cases.items()}


def match_cases(earlier: Digests, later: Digests) -> Matching:
    """Content decides before the id does: first the whole of it, and then the input alone."""
    before = {id: halves(digest) for id, digest in earlier.items() if id not in later or later[id] != digest}
    after = {id: halves(digest) for id, digest in later.items() if id not in earlier or earlier[id] != digest}
    unpaired_before, unpaired_after = set(before), set(after)
    pairs: dict[str, str] = {}

    def pair(key: Callable[[str, _Content], object]) -> None:
        old_keys = {id: key(id, before[id]) for id in sorted(unpaired_before)}
        new_keys = {id: key(id, after[id]) for id in sorted(unpaired_after)}
        for old_ids, new_ids in _alike(old_keys, new_keys):
            # Where there are more on one side, there is no telling which of them went or came.
            if len(old_ids) == len(new_ids):
                pairs.update(zip(new_ids, old_ids, strict=True))
        unpaired_before.difference_update(pairs.values())
        unpaired_after.difference_update(pairs)

    pair(_variant_and_content)
    pair(_id_and_input)
    pair(_variant_and_input)
    pair(lambda id, _: id)
    return _described(pairs, before, after, unchanged=len(later) - len(after))


def _variant_and_content(id: str, content: _Content) -> object:
    asked, _ = content
    _, variant = split_variant(id)
    return (variant, content) if asked else None


def _id_and_input(id: str, content: _Content) -> object:
    asked, _ = content
    return id, asked


def _variant_and_input(id: str, content: _Content) -> object:
    asked, _ = content
    _, variant = split_variant(id)
    return (variant, asked) if asked else None


def _described(
    pairs: dict[str, str], before: dict[str, _Content], after: dict[str, _Content], unchanged: int
) -> Matching:
    matching = Matching({new: old for new, old in pairs.items() if new != old})
    for new, old in sorted(pairs.items()):
        (old_input, old_expected), (new_input, new_expected) = before[old], after[new]
        if old_input and new_input and old_input != new_input:
            matching.edited.append(new)
        if old_expected not in (UNKNOWN, NO_EXPECTATION) and new_expected not in (UNKNOWN, old_expected):
            matching.new_expectations.append(new)
    matching.mostly_edited = len(matching.edited) > max(1, (unchanged + len(pairs)) / 2)
    if not matching.mostly_edited:
        # Another question has another answer.
        matching.new_expectations = sorted(set(matching.new_expectations) - set(matching.edited))
    return matching
