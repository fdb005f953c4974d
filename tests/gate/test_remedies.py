"""For every reason, following its remedy gives what it promises.

Each scenario builds a change that gets the reason, yields, and then does what the remedy says. A command in the remedy
is taken from the remedy itself.
"""

import random
import re
import shlex
import sys
from pathlib import Path

import pytest

import evalgate
from tests.gate.designs import rows
from tests.repos import ROOT, commit, edit, git, shell
from tests.reruns.conftest import EVAL

SUITE = '[suites.main]\nrun = "run.jsonl"\nbaseline = "baseline.jsonl"\n'
TERMS = "--reason WHY --owner WHO --until 2099-01-01"
RUBRIC = "id,text,weight\nfact,States the fact.,3\ntone,Says thanks.,1\n"
SCENARIOS = []


def scenario(code, promised, **variables):
    """`promised` is the verdict once the remedy is followed. A stated reason leaves a warning for the reviewer."""

    def register(function):
        SCENARIOS.append(pytest.param(function, code, promised, variables, id=f"{code}-{function.__name__}"))
        return function

    return register


class Project:
    def __init__(self, cli, write):
        self.cli, self.write, self.remedy = cli, write, ""
        self.flags = None  # of `evalgate run`, for a project that has a command

    def verdict(self):
        if self.flags is None:
            return evalgate.run_gate()
        return evalgate.Verdict.model_validate(self.cli("run", "--format", "json", *self.flags).json)

    def start(self, base=("PPPP",) * 30, settings="", **fields):
        """Merge a suite with this baseline, and begin a change."""
        self.write("evalgate.toml", SUITE + settings)
        self.run(*base, **fields)
        self.do("baseline")
        self.merge()

    def start_pack(self, severities, settings=""):
        incidents = [{"incident_id": n, "severity": s, "input": n, "expected": n} for n, s in enumerate(severities)]
        self.write("incidents.jsonl", incidents)
        self.write("evalgate.toml", f'{SUITE}pack = "pack.json"\nsources = ["incidents.jsonl"]\n{settings}')
        self.do("compile")
        self.replay()
        self.do("baseline")
        self.merge()

    def replay(self, *wrong):
        self.write("agent.py", f"def answer(case): return 'no' if case.input in {wrong} else case.input\n")
        self.do("replay pack.json --call agent:answer -o run.jsonl")

    def run(self, *cases, **fields):
        self.write("run.jsonl", rows(*cases, **fields))

    def merge(self):
        commit()
        git("checkout", "-B", "main")
        git("checkout", "-B", "pr")

    def do(self, command):
        result = self.cli(*shlex.split(command))
        assert result.code == 0, result.err

    def follow(self, name, more=""):
        """A command that needs no results is pasted where there are none."""
        [command] = re.findall(rf"`evalgate ({name}[^`]*)`", self.remedy)
        if name not in ("accept", "waive") or not Path("run.jsonl").exists():
            return self.do(f"{command} {more}")
        Path("run.jsonl").rename("elsewhere")
        self.do(f"{command} {more}")
        return Path("elsewhere").rename("run.jsonl")

    def trials_asked_for(self):
        return int(re.search(r"(\d+) trials", self.remedy)[1])


def failing(cases, of=30, trials=1):
    return ["F" * trials] * cases + ["P" * trials] * (of - cases)


@scenario("beyond-noise", "warn", head=failing(5))
@scenario("regressed", "warn", head=failing(1), settings="deterministic = true")
@scenario("collapse", "warn", head=failing(30), fields={"group": "all"})
@scenario("case-collapse", "warn", base=["PPPP"] * 10 + ["FFFF"] * 20, head=failing(1, trials=20))
@scenario("max_pass_rate_drop", "warn", head=failing(1), settings="max_pass_rate_drop = 0.01")
@scenario("max_mean_drop", "warn", head=failing(1), settings="max_mean_drop = 0.01")
def accept_it(project, head, base=("PPPP",) * 30, settings="", fields=None):
    project.start(base, settings, **fields or {})
    project.run(*head)
    yield
    project.follow("accept")


@scenario("part-collapse", "warn", after=0)
@scenario("part-beyond-noise", "warn", after=0.8)
@scenario("part-regressed", "warn", after=0.8, settings="deterministic = true")
def accept_a_part(project, after, settings=""):
    project.start(settings=settings, criteria={"tone": 1})
    project.run(*failing(0), criteria={"tone": after})
    yield
    project.follow("accept")


@scenario("min_pass_rate", "warn", before=1, after=0.9)
@scenario("min_mean", "warn", before=1, after=0.9)
@scenario("min_case_pass_rate", "warn", before=1, after=0)
@scenario("max_latency", "warn", before=1, after=3)
@scenario("max_cost", "warn", before=30, after=90)
@scenario("max_latency_increase", "warn", before=0.1, after=2)
@scenario("max_cost_increase", "warn", before=0.1, after=2)
def revise_the_limit(project, before, after):
    key = project.code
    project.start(settings=f"{key} = {before}", latency=1, cost=1)
    project.run(*failing(1), latency=2, cost=2)
    yield
    assert f"revise `{key}`" in project.remedy
    edit("evalgate.toml", f"{key} = {before}", f"{key} = {after}")
    project.follow("accept")


@scenario("max_drop", "warn")
def raise_max_drop(project):
    project.start()
    project.run(*failing(6))
    project.do("accept --reason WHY --owner WHO --max-drop 0.1")
    yield
    edit("evalgate.toml", "0.1", "0.2")


@scenario("passes-by-change", "warn")
def accept_the_weaker_gate(project):
    project.start(settings="deterministic = true")
    project.run(*failing(1))
    edit("evalgate.toml", "deterministic = true", "")
    yield
    project.follow("accept")


@scenario("undecided", "pass", chance=0.9)
@scenario("undecided", "block", chance=0)
def run_those_cases_again(project, chance):
    project.start(["PPPP"] * 20 + ["PFPF"] * 10)
    project.run("F", *"P" * 19, *"PF" * 5)
    yield
    draw = random.Random(1)
    again = "".join("P" if draw.random() < chance else "F" for _ in range(project.trials_asked_for() - 1))
    project.run("F" + again, *"P" * 19, *"PF" * 5)


@scenario(
    "undecided", "pass", base=failing(0), head=failing(2), then=["PF"] * 2 + ["P"] * 28, now=["FP"] * 2 + ["P"] * 28
)
@scenario("undecided", "block", base=failing(0), head=failing(1), then=["P"] * 30, now=failing(1))
@scenario("large-drop", "pass", base=["FPPPP"] * 2, head="FF", then=["PF"] * 2, now=["FP"] * 2)
@scenario("large-drop", "block", base=["FPP"] * 2, head="FF", then=["P"] * 2, now="FF")
def give_both_sides_more_trials(project, base, head, then, now):
    """`then` and `now` are the patterns in which each case goes on."""
    project.start(base)
    project.run(*head)
    yield
    trials = project.trials_asked_for()
    if "baseline --append" in project.remedy:
        project.run(*((pattern * trials)[: trials - len(base[0])] for pattern in then))
        project.follow("baseline")
        project.merge()
    project.run(*((pattern * trials)[:trials] for pattern in now))


@scenario("trade-off", "warn")
def waive_the_trade(project):
    project.start(["PPPP"] * 10 + ["FFFF"] * 20)
    project.run(*failing(2))
    yield
    project.follow("waive")


@scenario("empty-run", "pass", head=[])
@scenario("missing", "pass", head="PP")
@scenario("unscored", "pass", head="U" + "P" * 29)
@scenario("crashed", "pass", head="E" * 30)
@scenario("not-run", "pass", head=None)
def run_the_eval_again(project, head):
    project.start()
    project.run(*head or ())
    if head is None:
        Path("run.jsonl").unlink()
    yield
    project.run(*failing(0))


@scenario("missing", "warn", head="P" * 20)
@scenario("criterion-missing", "warn", head="P" * 30)
def record_and_accept(project, head):
    project.start(criteria={"tone": 1})
    project.run(*head)
    yield
    project.follow("baseline")
    project.follow("accept")


@scenario("no-overlap", "pass")
def name_the_cases_alike(project):
    project.start(settings="allow_missing = true")
    project.write("run.jsonl", [{"id": "other", "score": 1}])
    yield
    project.run("P")


@scenario("no-baseline", "pass")
def record_a_first_baseline(project):
    project.write("evalgate.toml", SUITE)
    project.run(*failing(0))
    project.merge()
    yield
    project.follow("baseline")


@scenario("nothing-to-compare", "pass")
def set_a_floor(project):
    project.write("evalgate.toml", '[suites.main]\nrun = "run.jsonl"\n')
    project.run(*failing(0))
    yield
    edit("evalgate.toml", "run =", "min_pass_rate = 0.9\nrun =")


@scenario("same-file", "pass")
def point_at_the_results(project):
    project.start()
    edit("evalgate.toml", '"run.jsonl"', '"baseline.jsonl"')
    yield
    project.write("evalgate.toml", SUITE)


@scenario("baseline-outage", "pass", merged=True)
@scenario("baseline-outage", "pass", merged=False)
def record_a_sound_baseline(project, merged):
    project.start()
    edit("baseline.jsonl", "PPPP", "EEEE")
    if merged:
        project.merge()
    yield
    project.follow("baseline")
    project.merge()


@scenario("direction-changed", "warn")
def record_the_other_way_round(project):
    project.start(failing(30))
    project.write("evalgate.toml", SUITE + 'lower_is_better = ["score"]')
    yield
    project.follow("baseline")
    project.follow("accept")


@scenario("old-ids", "pass")
def record_scorers_as_criteria(project):
    project.write("evalgate.toml", SUITE)
    project.write("run.jsonl", [{"id": f"c{n} [{name}]", "score": 1} for n in range(30) for name in ("fact", "tone")])
    project.do("baseline")
    project.merge()
    project.write("run.jsonl", [{"id": f"c{n}", "score": 1, "criteria": {"fact": 1, "tone": 1}} for n in range(30)])
    yield
    project.follow("baseline")


@scenario("waiver-expired", "warn")
def renew_the_waiver(project):
    project.start(settings='[[waivers]]\ncase = "c000"\nreason = "r"\nowner = "o"\nuntil = 2020-01-01\n')
    project.run(*failing(1))
    yield
    project.follow("waive")


@scenario("lint", "pass")
@scenario("not-scored", "pass")
def mend_the_rubric(project):
    project.write("evalgate.toml", '[suites.main]\nrubric = "rubric.csv"\nlabels = "labels.csv"\nmin_mean = 0.5\n')
    project.write("labels.csv", "output_id,criterion_id,score\na,fact,1\na,tone,1\n")
    project.write("rubric.csv", RUBRIC.replace("3", "much"))
    yield
    project.write("rubric.csv", RUBRIC)


def reviews(wrong_from):
    """Three reviewers with gold, of whom one is wrong throughout from a week on."""
    made = []
    for item in range(200):
        for reviewer in ("a", "b", "c"):
            week, gold = item // 20, item % 2
            score = (
                1
                if reviewer == "c" and week >= wrong_from
                else gold ^ (random.Random(f"{item}{reviewer}").random() < 0.04)
            )
            made.append(
                {"item_id": item, "reviewer_id": reviewer, "batch_id": week, "score": score, "gold_score": gold}
            )
    return made


@scenario("qa-agreement", "pass", floor="min_alpha = 0.75", bad=reviews(5), good=reviews(99))
@scenario("qa-judge-calibrate", "pass", floor="min_accuracy = 0.85", bad=reviews(5), good=reviews(99))
@scenario("qa-drift", "pass", floor="", bad=reviews(5), good=reviews(99))
@scenario(
    "qa-leakage-check", "pass", floor="", bad=[{"id": n, "text": "A"} for n in (1, 2)], good=[{"id": 1, "text": "A"}]
)
def mend_the_data(project, floor, bad, good):
    project.write("evalgate.toml", f'[qa.data]\ncheck = "{project.code[3:]}"\ninput = "data.jsonl"\n{floor}\n')
    project.write("data.jsonl", bad)
    yield
    project.write("data.jsonl", good)


@scenario("pack-drift", "pass")
def compile_again(project):
    project.start_pack(["low"] * 3)
    edit("incidents.jsonl", "low", "high")
    yield
    project.follow("compile")


@scenario("pack-regressed", "warn", severity="critical", command="waive")
@scenario("pack-regressed", "warn", severity="low", command="accept")
def give_a_reason_for_the_pack(project, severity, command):
    project.start_pack([severity, "low", "low"])
    project.replay(0)
    yield
    project.follow(command)


@scenario("open-blocking", "pass", severity="critical", fix=True)
@scenario("open-blocking", "warn", severity="critical", fix=False)
@scenario("open-serious", "pass", severity="high", fix=True)
@scenario("risk", "pass", severity="critical", fix=True)
@scenario("pack-failing", "pass", severity="low", fix=True)
def close_the_case(project, severity, fix):
    project.start_pack([severity, "low"])
    project.replay(0)
    project.do("baseline")
    project.merge()
    yield
    if fix:
        project.replay()
    else:
        project.follow("waive")


def rewrite(file, old, new):
    return lambda project: edit(file, old, new)


def record(*cases, **fields):
    def change(project):
        project.run(*cases, **fields)
        project.do("baseline --allow-missing")
        project.run(*failing(0))

    return change


EXTRAS = """min_mean = 0.5
[suites.other]
run = "run.jsonl"
min_mean = 0.4
[qa.copies]
check = "leakage-check"
input = "items.csv"
"""


@scenario("setting-loosened", "pass", change=rewrite("evalgate.toml", "min_mean = 0.5", ""))
@scenario("suite-removed", "pass", change=rewrite("evalgate.toml", "suites.other", "suites.renamed"))
@scenario("check-removed", "pass", change=rewrite("evalgate.toml", "qa.copies", "qa.renamed"))
@scenario("rubric-removed", "pass", change=rewrite("evalgate.toml", 'rubrics = "rubric.csv"', ""))
@scenario("rubric-changed", "pass", change=rewrite("rubric.csv", "3", "4"))
@scenario("baseline-removed", "warn", change=lambda project: Path("baseline.jsonl").unlink())
@scenario("baseline-lowered", "pass", change=record(*failing(1, trials=4)))
@scenario("baseline-thinned", "pass", change=record(*failing(0)))
@scenario("baseline-regrouped", "pass", change=record(*failing(0, trials=4), group="all"))
@scenario("cases-removed", "pass", change=record(*["PPPP"] * 29))
@scenario("waiver-added", "pass", change=lambda project: project.do(f"waive c000 {TERMS}"))
@scenario("accepted", "pass", change=lambda project: project.do("accept --reason WHY --owner WHO"))
def review_and_merge(project, change):
    project.write("rubric.csv", RUBRIC)
    project.write("items.csv", "id,text\n1,Where is my order?\n")
    project.start(settings=EXTRAS)
    edit("evalgate.toml", "[suites.main]", 'rubrics = "rubric.csv"\n[suites.main]')
    project.merge()
    change(project)
    yield
    assert "merged" in project.remedy
    project.merge()


@scenario("severity-lowered", "pass")
def review_and_merge_a_pack(project):
    project.start_pack(["high"])
    edit("incidents.jsonl", "high", "low")
    project.do("compile")
    yield
    project.merge()


@scenario("unreadable-base", "pass")
def merge_the_repair(project):
    project.start()
    project.write("baseline.jsonl", "<<<<<<< HEAD\n")
    project.merge()
    Path("baseline.jsonl").unlink()
    project.do("baseline")
    yield
    project.merge()


def start_history(project, *records):
    project.write("evalgate.toml", '[suites.main]\nrun = "run.jsonl"\nhistory = true\n')
    project.write(".gitignore", "run.jsonl\n")
    project.merge()
    for cases in records:
        record(project, cases)


def record(project, cases):
    project.merge()
    project.run(*cases)
    project.cli("record")


@scenario("no-history", "pass")
def record_the_default_branch(project):
    start_history(project)
    project.run(*failing(0))
    yield
    assert "record" in project.remedy
    project.do("record")


@scenario("old-history", "pass")
def record_it_again(project):
    start_history(project, failing(0))
    for _ in range(10):
        shell("git", "commit", "--allow-empty", "-m", "Later", GIT_COMMITTER_DATE="2099-01-01T00:00:00Z")
    git("checkout", "-B", "main")
    project.run(*failing(0))
    yield
    project.do("record")


@scenario("gain-undone", "warn")
def accept_the_loss(project):
    steady = [["PF"[(at + case) % 2] for case in range(40)] for at in range(9)]
    start_history(project, *([*failing(8), *flaky] for flaky in steady[:8]), [*failing(0), *steady[8]])
    project.run(*failing(8), *steady[1])
    yield
    project.follow("accept")


@scenario("stale", "pass", settings="")
@scenario("stale", "pass", settings='depends_on = ["prompt.txt"]')
def evaluate_the_change(project, settings):
    project.write("prompt.txt", "Be kind.")
    project.start(settings=settings)
    project.write("prompt.txt", "Be brief.")
    yield
    project.run(*failing(0))


@scenario("cases-edited", "pass", field="input")
@scenario("expectation-changed", "pass", field="expected")
def record_the_edit(project, field):
    project.start(input="q", expected="a")
    made = rows(*failing(0), input="q", expected="a")
    project.write("run.jsonl", [made[0] | {field: "another"}, *made[1:]])
    yield
    project.follow("baseline")
    project.merge()


def start_with_command(project, broken_at_base=(), baseline=True):
    project.write("eval.py", EVAL)
    project.write("system.py", "BROKEN = []")
    project.write("evalgate.toml", f"[suites.main]\ncommand = 'CALLS=/dev/null {sys.executable} -B eval.py'\n")
    if baseline:
        project.write("evalgate.toml", Path("evalgate.toml").read_text() + 'baseline = "baseline.jsonl"\n')
        project.write("base.jsonl", [{"id": f"c{n}", "trial": t, "passed": True} for n in range(30) for t in range(4)])
        project.do("baseline base.jsonl -o baseline.jsonl")
    project.write("system.py", f"BROKEN = {broken_at_base}")
    project.merge()
    project.flags = []


@scenario("confirmed", "warn")
def accept_what_reruns_confirm(project):
    start_with_command(project)
    project.write("system.py", "BROKEN = ['c1']")
    yield
    project.follow("accept")


@scenario("unsettled", "block")
def allow_more_trials(project):
    start_with_command(project)
    project.write("system.py", "BROKEN = ['c1']")
    project.flags = ["--max-extra", "4"]
    yield
    project.flags = ["--max-extra", "40"]


@scenario("base-fails", "pass")
def record_what_the_base_now_does(project):
    start_with_command(project, ["c1"])
    yield
    project.do("baseline")
    project.merge()


@scenario("base-incomplete", "pass")
def fix_a_new_case_that_fails(project):
    start_with_command(project, baseline=False)
    edit("eval.py", "range(30)", "range(31)")
    project.write("system.py", "BROKEN = ['c30']")
    yield
    project.write("system.py", "BROKEN = []")


@scenario("shared-set-up", "pass")
def give_it_a_history(project):
    start_with_command(project, baseline=False)
    project.write("uv.lock", "newer")
    yield
    Path("uv.lock").unlink()
    project.write("evalgate.toml", Path("evalgate.toml").read_text() + "history = true\n")
    project.merge()
    project.verdict()
    project.do("record")
    project.write("uv.lock", "newer")


@pytest.mark.parametrize(("steps", "code", "promised", "variables"), SCENARIOS)
def test_the_remedy_works(cli, write, steps, code, promised, variables):
    project = Project(cli, write)
    project.code = code
    story = steps(project, **variables)
    next(story)
    [before] = [reason for reason in project.verdict().reasons if reason.code == code]
    project.remedy = f"{before.remedy} `{before.command}`"
    next(story, None)
    after = project.verdict()
    assert after.verdict == promised, after.reasons
    if before.level == "warn":
        assert code not in [reason.code for reason in after.reasons]


def test_every_code_has_a_scenario_and_a_line_in_the_manual():
    page = (ROOT / "docs/gate.md").read_text().partition("## The rules")[2].partition("\n## ")[0]
    documented = set(re.findall(r"`([\w-]+)`", " ".join(re.findall(r"(?m)^\| (`[^|]+)\|", page))))
    assert {parameters.values[1] for parameters in SCENARIOS} == documented

    source = "".join(path.read_text() for path in (ROOT / "evalgate/gate").rglob("*.py") if path.name != "recording.py")
    calls = (
        r'(?:reason|_about_parts)\(\s*[^,()]+,\s+(?:"(?:gate|pack|regression|evidence|limits)",\s+)?|_Change\(|code='
    )
    in_source = set(re.findall(rf'(?:{calls})"([\w-]+)"', source)) - {"gate", "pack", "regression", "limits"}
    assert len(in_source) > 30
    assert in_source <= documented
