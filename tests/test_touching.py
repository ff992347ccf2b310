"""Digits that touch get no label, and the detector that finds them."""

import io
from pathlib import Path

import numpy as np
import pytest
from helpers import save
from numpy.testing import assert_allclose
from sheets import drawn, touching

from digitlab import LogisticClassifier, PairDetector, label_images, load_model
from digitlab.errors import DigitlabError
from digitlab.predict import saved


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def official(mnist):
    return mnist.split("official")


@pytest.fixture(scope="module")
def detector(official):
    return PairDetector().fit(official[0][:6000].X)


@pytest.mark.parametrize("kind", ["any two", "1 and another", "another and 1", "two 1s"])
def test_digits_that_touch_get_no_label(kind, official, strokes_file):
    """A pair with a 1 is no wider than many a digit. These are made apart from the detector's."""
    test = official[1]
    x = test.X.stored.reshape(-1, 28, 28)
    ones, others = x[test.y == 1], x[test.y != 1]
    first, second = {
        "any two": (x, x),
        "1 and another": (ones, others),
        "another and 1": (others, ones),
        "two 1s": (ones, ones),
    }[kind]
    pictures = map(touching, first[:60], second[60:120], strict=True)
    save(Path("pairs"), [f"{i}.png" for i in range(60)], pictures)
    table = label_images("pairs", strokes_file, probabilities=True)
    table = table.drop_duplicates("File", keep=False)  # a few are cut apart
    assert len(table) > 55
    is_sure = table.filter(like="P(").max(axis=1) > 0.9
    assert np.sum(table.Label.notna() & is_sure) <= 1
    assert table.Label.notna().sum() <= 3


def test_two_ones_that_meet_at_the_foot_are_no_four(strokes_file):
    leans = [(6, 14), (10, 14), (2, 14), (0, 22), (-6, 26), (-10, 30)]
    vees = []
    for at, (left, right) in zip(range(50, 500, 80), leans, strict=True):
        vees.append([(at - left, 30), (at, 90), (at + right, 30)])
    drawn(*vees, size=(540, 120)).save("vees.png")
    assert list(label_images("vees.png", strokes_file).Label.isna()) == [True] * 6


def test_a_one_with_a_long_upstroke_is_not_taken_for_two(strokes_file):
    ones = [[(at - reach, 85), (at, 30), (at + 2, 90)] for at, reach in [(60, 20), (150, 25)]]
    drawn(*ones).save("ones.png")
    assert list(label_images("ones.png", strokes_file).Label) == [1, 1]


def test_a_mark_that_is_said_to_be_one_character_is_not_tried_as_two(strokes_file):
    drawn([(44, 30), (50, 90), (64, 30)]).save("vee.png")
    assert list(label_images("vee.png", strokes_file, prepare=True).Label) == [4]


def test_the_detector_keeps_its_share_on_new_writers(detector, official):
    test = official[1][:4000]
    assert 0.001 < detector.predict(test.X).mean() < 0.015
    assert detector.predict(detector.make_pairs(test[:1000].X)).mean() > 0.93


def test_it_is_not_misled_by_how_its_images_are_framed(official):
    """Pictures are centred by their mass before it sees them, and so must its own images be."""
    train, test = official[0][:1500], official[1][:1000]
    moved = np.roll(train.X.stored.reshape(-1, 28, 28), (3, -3), (1, 2))
    moved = moved.reshape(len(train), -1)
    detector = PairDetector().fit(moved)
    assert detector.pipeline_.predict(test.X).mean() < 0.03
    assert detector.predict(moved).mean() < 0.03


def test_it_is_saved_with_a_model_and_may_be_absent(detector, official):
    train, test = official[0][:500], official[1][:200]
    model = saved.savable(LogisticClassifier().fit(train.X, train.y), train)
    assert saved.SavedModel.read(Path(), saved.to_bytes(model, train)).pair_detector is None

    content = saved.to_bytes(model, train, pair_detector=detector.pipeline_)
    opened = saved.SavedModel.read(Path(), content).pair_detector
    assert_allclose(opened.decision_function(test.X), detector.pipeline_.decision_function(test.X))
    arrays = dict(np.load(io.BytesIO(content)))
    assert arrays["format"] == 3
    np.savez("cut.npz", **arrays | {"pairs_weights": arrays["pairs_weights"][:, :9]})
    with pytest.raises(DigitlabError, match="damaged"):
        load_model("cut.npz")


@pytest.mark.parametrize("side", [4, 9, 64])
def test_any_images_make_pairs(side):
    """Blank, a lone pixel, full of ink, and faint."""
    X = np.zeros((8, side, side), np.uint8)
    X[1, 0, 0], X[2], X[3:, 1:-1, 1] = 255, 255, 20
    X = X.reshape(8, -1)
    made = PairDetector().fit(X).make_pairs(X)
    assert made.shape == (8, side**2)
    assert made.max() == 1
    assert PairDetector().fit(X[:2]).predict(made).shape == (8,)
