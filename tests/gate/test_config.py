from datetime import date

import pytest

from evalgate import EvalgateError
from evalgate.config.load import load_config

WAIVER = '[[waivers]]\ncase = 7\nreason = "r"\nowner = "o"\n'


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ('[suites.a]\nrun = "r"\n\n[suites.b]\nrun = "r"\nmin_passrate = 1\n', 6, "Use `min_pass_rate`"),
        ('rubrics = []\n[suite.a]\nrun = "r"\n', 2, "Use `suites`"),
        ('[suites.a]\nrun = "r"\nmin_pass_rate = 80\n', 3, "<= 1"),
        ('[suites.a]\nrun = "r"\nmin_mean = nan\n', 3, "min_mean"),
        ('[suites.a]\nbaseline = "b"\n', 1, "nothing gives results"),
        ('[suites.a]\nlabels = "l"\n', 2, "without `rubric`"),
        ('[gate]\nblock_severities = ["fatal"]\n', 2, "fatal"),
        ('[qa.a]\ncheck = "agreement"\ninput = "i"\n', 1, "Add `min_alpha`"),
        ('[redact]\npatterns = ["("]\n', 2, "regular expression"),
        (f'{WAIVER}until = 2030-01-01\n{WAIVER}until = "01/02/2030"\n', 10, "either way round"),
        (WAIVER, 1, "`until`"),
        ('[suites.a]\nrun = "evals\\runs\\new.jsonl"\n', 2, "Write paths with `/`"),
        ("\n[gate\n", 2, "not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_line(write, text, line, said):
    with pytest.raises(EvalgateError) as raised:
        load_config(write("evalgate.toml", text))
    assert (raised.value.line, said in str(raised.value)) == (line, True)


@pytest.mark.parametrize("until", ["2030-03-14", '"2030-03-14"', '"14 March 2030"', '"3/14/2030"', '"14.03.2030"'])
def test_a_config_as_people_type_it(write, until):
    text = (
        f"\ufeff[gate]\nblock_severities = 'Critical, HIGH'\n[suites.a]\nrun = 'a\\b.jsonl'\n{WAIVER}until = {until}\n"
    )
    config = load_config(write("evalgate.toml", text.replace("\n", "\r\n")))
    assert (config.gate.block_severities, config.suites["a"].run) == (("critical", "high"), ("a/b.jsonl",))
    assert (config.waivers[0].case, config.waivers[0].until) == ("7", date(2030, 3, 14))


def test_the_nearest_config_is_found_and_its_paths_are_its_own(write, monkeypatch):
    write("pyproject.toml", '[tool.evalgate]\nrubrics = ["evals/r.jsonl"]\n')
    monkeypatch.chdir(write("deep/pyproject.toml", "[project]\n").parent)
    config = load_config()
    assert config.path(config.rubrics[0]).replace("\\", "/") == "../evals/r.jsonl"
