"""Real pytest, from a one-line command."""

import pytest

from evalgate.files.write import to_json
from evalgate.pack.compile import compile_pack
from tests.harness.calls import asking, call, trial_counts
from tests.pack.samples import failure

COMMAND = 'pytest --junitxml "$EVALGATE_OUTPUT/junit.xml"'
TESTS = """
import unittest
import pytest

def test_plain(): pass

def test_plain_too(): pass

@pytest.mark.parametrize("text", ["a", "a::b/c.py", "x[0] or é", "b"])
def test_text(text): pass

class TestOuter:
    class TestInner:
        @pytest.mark.xdist_group("one")
        def test_plain(self): pass

class Classic(unittest.TestCase):
    def test_plain(self): pass

@pytest.mark.parametrize("case", [{"id": "refund"}, {"id": "invoice"}, {"id": "address"}])
def test_object(case, record_property):
    record_property("case_id", case["id"])
"""


@pytest.mark.parametrize("options", ["", "-n 2 --dist loadgroup", "--junit-prefix shop"])
def test_only_the_chosen_tests_run_and_keep_their_ids(write, options):
    write("evals/test_shop.py", TESTS)
    full = call(f"{COMMAND} {options}")
    assert len(full) == 11
    for chosen in (full[::2], full[1::2]):
        rows = call(f"{COMMAND} {options}", asking(chosen, trials=3), "junit")
        assert trial_counts(rows) == trial_counts(chosen)


def test_a_test_is_chosen_with_all_of_its_repeats(write):
    write(
        "test_repeats.py",
        """
import pytest
pytestmark = pytest.mark.parametrize("repeat", ["1-2", "2-2"])

def test_plain(repeat): pass

@pytest.mark.parametrize("text", ["a", "b"])
def test_text(text, repeat): pass
""",
    )
    chosen = [row for row in call(COMMAND) if not row.id.endswith("[a]")]
    rows = call(COMMAND, asking(chosen), "junit")
    assert trial_counts(rows) == {"test_repeats::test_plain": 2, "test_repeats::test_text[b]": 2}


@pytest.mark.parametrize("options", ["", "-n 1"])
def test_a_pytest_that_a_test_starts_runs_all_of_its_own(write, options):
    write("inner/check_inner.py", "def test_inner(): pass")
    write(
        "test_outer.py",
        """
import subprocess
import pytest

def test_process():
    assert subprocess.call(["pytest", "inner/check_inner.py"]) == 0

def test_function():
    assert pytest.main(["inner/check_inner.py"]) == 0

def test_unwanted(): pass
""",
    )
    chosen = [row for row in call(COMMAND) if "unwanted" not in row.id]
    rows = call(f"{COMMAND} {options}", asking(chosen), "junit")
    assert [row.passed for row in rows] == [True, True]


def test_a_command_that_sets_its_own_path_runs_everything(write):
    write("test_shop.py", TESTS)
    full = call(COMMAND)
    assert trial_counts(call(f"PYTHONPATH=src {COMMAND}", asking(full[:1]), "junit")) == trial_counts(full)


def test_the_plugin_needs_no_evalgate(write):
    write("test_shop.py", TESTS)
    write("hidden/evalgate.py", "raise ImportError")
    chosen = call(COMMAND)[:1]
    assert trial_counts(call(COMMAND, asking(chosen), "junit", PYTHONPATH="hidden")) == trial_counts(chosen)


def test_one_case_of_a_pack(write):
    write("pack.json", to_json(compile_pack([failure(word, expected=word) for word in "abc"])))
    write(
        "test_pack.py",
        """
from evalgate.pack.testing import pack_test
test_pack = pack_test("pack.json", lambda case: case.input)
""",
    )
    full = call(COMMAND)
    rows = call(COMMAND, asking(full[1:2]), "junit")
    assert (len(full), [(row.id, row.passed) for row in rows]) == (3, [(full[1].id, True)])
