import numpy as np
import pandas as pd
import pytest

from digitlab.models.metrics import Proportion
from digitlab.page import words
from digitlab.page.sentences import diagnostics, model_selection, one_layer_network, stability


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (-0.5, "−0.500"),
        (1234.5, "1,234"),
        (99.96, "100"),
        (0.99989, "0.99989"),
        (1 - 1e-16, "1.00"),
    ],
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


@pytest.mark.parametrize(
    ("residual", "left_out", "bent"), [(0.01, 99, 1), (2, 3, 0), (0.1, 0.2, 0)]
)
def test_a_fit_has_bent_only_to_a_row_that_it_would_have_missed(residual, left_out, bent):
    row = pd.Series({"residual": residual, "left_out": left_out, "cook": 1, "leverage": 0.5})
    assert diagnostics.influence(1, row, 0.02, s=0.4).count("has bent") == bent


@pytest.mark.parametrize(("best", "at_end"), [(0, True), (1, False), (2, True)])
def test_a_best_penalty_at_an_end_of_its_range_is_flagged(best, at_end):
    curve = pd.DataFrame({"training": 1.0, "validation": np.eye(3)[best]}, [0.1, 1, 10])
    assert ("may lie beyond" in model_selection.penalty(curve)) == at_end


def test_the_network_has_four_verdicts():
    cases = (1, True, True), (8, True, True), (8, False, True), (8, False, False)
    assert len({one_layer_network.verdict(*case, closed=0.6) for case in cases}) == 4


def test_pairs_that_tie_in_every_split_are_not_said_to_change_places(mnist):
    def ranking(times):
        return stability.ranking(mnist, pd.Series(times, [(0, 1), (0, 2), (1, 2)]), 4, 3)

    assert ["changes" in ranking(times) for times in ([4, 4, 0], [4, 1, 0])] == [False, True]
