import numpy as np
import pytest

from digitlab.models.metrics import Proportion
from digitlab.page import words


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (-0.5, "−0.500"), (1234.5, "1,234"), (0.99989, "0.99989"), (1 - 1e-16, "1.00")],
)
def test_number(value, text):
    assert words.number(value) == text


def test_a_share_is_never_rounded_to_all_or_nothing():
    assert [words.percent(s) for s in (0, 1e-4, 0.9999, 1)] == ["0.0%", "0.01%", "99.99%", "100.0%"]


def test_a_gap_is_that_between_the_figures_as_printed():
    full, reduced = Proportion(33475, 35000), Proportion(33455, 35000)  # 95.64% and 95.59%
    assert words.versus(reduced, full, 2) == "0.05 percentage points below"
    assert words.versus(full, reduced) == "less than 0.1 percentage points above"


def test_a_span_has_ends_that_differ(mnist):
    shares = np.append(0.9958, np.full(9, 0.9962))
    assert words.span(mnist, shares) == "runs from 99.58% for digit 0 to 99.62% for digit 1"


def test_equal_shares_have_no_lowest_class(mnist):
    assert words.span(mnist, np.ones(10)) == "is 100.0% for every class"
    assert (
        words.span(mnist, np.arange(10) / 10) == "runs from 0.0% for digit 0 to 90.0% for digit 9"
    )
