import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalgate.report.charts import plot
from evalgate.report.document import Chart, Point


def test_intervals_share_a_scale_that_has_zero():
    drawn = plot(Chart("intervals", "", {"": [Point("a", -0.1, (-0.2, 0.0)), Point("b", 0.2)]}))
    assert [tick.label for tick in drawn.ticks] == ["-0.2", "-0.1", "0", "0.1", "0.2"]
    assert drawn.zero == 50
    assert [(mark.low, mark.at, mark.high) for mark in drawn.series[""]] == [(0, 25, 50), (100, 100, 100)]


def test_counts_get_whole_ticks():
    assert [tick.label for tick in plot(Chart("histogram", "", {"": [Point("a", 1)]})).ticks] == ["0", "1"]


def test_lines_that_skip_batches_keep_their_order():
    series = {name: [Point(label, 1) for label in name] for name in ("bcd", "acd", "abd")}
    assert [tick.label for tick in plot(Chart("lines", "", series)).labels] == list("abcd")


@pytest.mark.parametrize("points", [[], [Point("a", float("nan"))]])
def test_nothing_to_draw(points):
    assert plot(Chart("bars", "", {"": points})) is None


def test_what_is_left_out_is_counted():
    drawn = plot(Chart("bars", "", {"": [Point(str(at), at) for at in range(100)]}))
    assert len(drawn.series[""]) + drawn.omitted == 100 > drawn.omitted > 0


SERIES = st.lists(st.builds(Point, st.sampled_from("abc"), st.floats(-1e200, 1e200)), min_size=1, max_size=4)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.sampled_from(["bars", "intervals", "histogram", "lines"]), SERIES, SERIES)
def test_every_mark_is_inside_the_plot(kind, one, other):
    drawn = plot(Chart(kind, "", {"one": one, "other": other}))
    assert all(0 <= mark.at <= 100 and 0 < mark.across < 100 for marks in drawn.series.values() for mark in marks)
    assert 2 <= len(drawn.ticks) <= 7
