"""The one split: its size, copies of training images, and corrected labels."""

import numpy as np
import pandas as pd
import pytest
from helpers import tiles
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from digitlab import Deskew, LeastSquaresClassifier, StrokeFeatures, load_images, load_model
from digitlab.errors import DigitlabError

X, Y = load_digits(return_X_y=True)


def saved(folder, images, labels, **settings):
    np.savez(folder / "a.npz", images=images, labels=labels)
    return load_images(folder / "a.npz", **settings)


@pytest.mark.parametrize(("seed", "test_size"), [(0, 0.5), (7, 0.2)])
def test_the_random_split_is_scikit_learns(mnist, seed, test_size):
    expected = train_test_split(np.arange(70000), test_size=test_size, random_state=seed)
    for part, rows in zip(mnist.split("random", seed, test_size), expected, strict=True):
        assert_array_equal(part.rows, rows)


@pytest.mark.parametrize("test_size", [0.03, 0.5, 0.97])
def test_a_rare_class_is_in_both_parts(tmp_path, test_size):
    data = saved(tmp_path, X[:200], np.r_[Y[:198] % 2, 2, 2])
    for seed in range(10):
        train, test = data.split("random", seed, test_size)
        assert (set(train.y), set(test.y), len(test)) == (
            {0, 1, 2},
            {0, 1, 2},
            np.ceil(200 * test_size),
        )
        assert sorted([*train.rows, *test.rows]) == list(range(200))
    with pytest.raises(DigitlabError, match="change test_size"):
        data.split(test_size=0.001)


def test_some_of_the_classes_can_be_split_and_an_unread_row_is_not_found(mnist):
    train, test = mnist[mnist.y < 2].split()
    assert set(train.y) == set(test.y) == {0, 1}
    with pytest.raises(IndexError):
        load_images(max_rows=100).at([5, 100])


def test_every_section_obeys_test_size_and_counts_the_copies_that_it_leaves_out(project):
    rows = np.flatnonzero(Y < 3)[np.r_[:100, :400]]
    saved(project.root, X[rows], Y[rows])
    project.configure(dataset="a.npz", test_size=0.3, k=1, splits=2, n_components=10)
    project.ran()
    train, test = train_test_split(rows, test_size=0.3, random_state=0)
    n_copies = np.isin(test, train).sum()
    assert n_copies > 20
    for path in project.reports.glob("results/*"):
        results = project.results(path.stem)
        if "n_test" in results:
            assert (results["n_train"], results["n_test"], results["n_copies"]) == (
                350,
                150 - n_copies,
                n_copies,
            )
            assert f"leaves out {n_copies}." in project.text(path.stem)
    assert f"Not scored: {n_copies} more" in project.text("index")


def test_copies_are_left_out_of_every_kind_of_split(tmp_path):
    np.savez(
        tmp_path / "a.npz", x_train=X[:300], y_train=Y[:300], x_test=X[250:400], y_test=Y[250:400]
    )
    data = load_images(tmp_path / "a.npz", deskew=True)
    for _, held_out in data.split("official"), data.split_in_order(450, 300):
        assert (list(held_out.rows), held_out.n_copies) == (list(range(350, 450)), 50)


def test_copies_with_random_labels_get_no_score(project):
    saved(
        project.root,
        np.tile(X[:250], (8, 1)),
        np.tile(np.random.default_rng(0).integers(0, 10, 250), 8),
    )
    message = project.refuse("build", "multiclass_logistic", "--set", "dataset=a.npz")
    assert "are copies of training images" in message


def test_an_edited_list_of_suspects_corrects_labels_and_moves_no_image(project, mnist):
    x, y = mnist.X.stored[:300].reshape(-1, 28, 28), mnist.y[:300] % 3
    names, wrong = np.array(["007", "=b", "é"]), y.copy()
    wrong[:9] = (y[:9] + 1) % 3
    tiles(project.root / "scans", x, names[wrong])
    project.configure(dataset="scans")
    project.ran("stroke_features")
    before, table = (
        project.results("stroke_features"),
        "reports/tables/stroke_features/suspect_labels.csv",
    )
    suspects = pd.read_csv(project.root / table, dtype=str)
    right = names[y[suspects.file.str[-8:-4].astype(int)]]
    suspects.loc[suspects.label.str.lstrip("'") != right, "label"] = right[
        suspects.label.str.lstrip("'") != right
    ]
    assert "Copy it out" in project.refuse("build", "--set", f"corrections={table}")

    plain = load_images(project.root / "scans")
    for columns, options in (
        (["row", "label"], {}),
        (["label", "file"], {}),
        (list(suspects), {"sep": ";"}),
    ):
        suspects[columns].to_csv(
            project.root / "fixed.csv", index=False, encoding="utf-8-sig", **options
        )
        data = load_images(project.root / "scans", corrections=project.root / "fixed.csv")
        assert list(data.y) == [names[y[int(file[-8:-4])]] for file in data.files]
        assert_array_equal(data.split()[1].files, plain.split()[1].files)

    project.configure(dataset="scans", corrections="fixed.csv")
    assert project.ran("stroke_features") == ["stroke_features"]
    after = project.results("stroke_features")
    assert after["classifiers"][0]["rows_checksum"] == before["classifiers"][0]["rows_checksum"]
    assert after["test_accuracy"] > before["test_accuracy"]
    assert "with 9 corrected" in project.text("index")
    suspects[:1].to_csv(project.root / "fixed.csv", index=False)
    assert "have changed since" in project.refuse("predict", "scans")
    assert project.ran("stroke_features") == ["stroke_features"]


def test_corrections_do_not_move_a_stratified_split(tmp_path):
    labels = np.r_[Y[:196] % 2, [2] * 4]
    plain = saved(tmp_path, X[:200], labels)
    seed = next(seed for seed in range(99) if plain.split(seed=seed)[0].stratified)
    (tmp_path / "fixed.csv").write_text(f"row,label\n0,{1 - labels[0]}\n1,2.0\n")
    data = load_images(tmp_path / "a.npz", corrections=tmp_path / "fixed.csv")
    assert list(data.y[:3]) == [1 - labels[0], 2, labels[2]]
    assert_array_equal(data.split(seed=seed)[1].rows, plain.split(seed=seed)[1].rows)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("row,label\n5,11\n", "line 2, column 2 .* none of the classes"),
        ("row,label,note\n1,3,\n200,4,see a.png\n", "line 3.* has no row '200'"),
        ("row,label\n200,1\n", "has no row '200'"),
        ("file,label\na.png,1\n", "has no file 'a.png'"),
        ("row,label\n5,1\n5,2\n", "line 3.* above"),
        ("row,suggested\n5,1\n", "headings label, and row or file"),
    ],
)
def test_a_correction_that_cannot_be_meant_is_refused(tmp_path, text, cause):
    (tmp_path / "fixed.csv").write_text(text)
    with pytest.raises(DigitlabError, match=cause):
        saved(tmp_path, X[:200], Y[:200], corrections=tmp_path / "fixed.csv")


@pytest.mark.parametrize(("split", "n_fitted"), [("random", 400), ("official", 300)])
def test_the_saved_strokes_model_has_all_the_rows_unless_the_split_is_official(
    project, split, n_fitted
):
    np.savez(
        project.root / "a.npz",
        x_train=X[:300],
        y_train=Y[:300],
        x_test=X[300:400],
        y_test=Y[300:400],
    )
    project.configure(dataset="a.npz", split=split)
    project.ran("stroke_features")
    data, ridge = load_images(project.root / "a.npz"), project.results("stroke_features")["ridge"]
    expected = make_pipeline(Deskew(), StrokeFeatures(), LeastSquaresClassifier(ridge))
    weights = expected.fit(data.X[:n_fitted], data.y[:n_fitted])[-1].coef_
    got = load_model(project.reports / "models/strokes.npz")[-1].coef_
    assert_allclose(got / np.abs(got).max(), weights / np.abs(weights).max(), atol=1e-6)
    for text in project.text("stroke_features"), project.succeed("predict", "a.npz"):
        assert ("400 labelled" in text) == (split == "random")
