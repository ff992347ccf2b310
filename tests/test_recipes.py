"""A model carries its recipe, and `predict` applies it through the code that the build used."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import FASHION, idx_bytes, save, tiles
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.io import savemat

from digitlab import LogisticClassifier, load_images, load_model
from digitlab.errors import DigitlabError
from digitlab.predict import saved
from digitlab.predict.command import predict

N = 150


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def digits(mnist):
    """Some to train on, and as many new ones."""
    x, y = mnist.X.stored[: 2 * N].reshape(-1, 28, 28), mnist.y[: 2 * N]
    return x[:N], y[:N], x[N:], y[N:]


def trained(dataset, **settings):
    """As a build saves it. Returns the model and its images."""
    images = load_images(dataset, **settings)
    model = LogisticClassifier().fit(images.X, images.y)
    Path("model.npz").write_bytes(saved.to_bytes(saved.savable(model, images), images))
    return model, images


def answers(path, *settings):
    """Each image's probabilities, and what was said."""
    said = []
    predict(Path(path), Path("out.csv"), "model.npz", Path(), settings, True, said.append)
    table = pd.read_csv("out.csv", index_col="ImageId")
    if "File" in table:
        table = table.assign(Label=table.Guess).set_index("File").filter(regex=r"Label|P\(")
    return table, "\n".join(said)


def npz(name, **arrays):
    np.savez(name, **arrays)
    return name


def mat(name, **arrays):
    savemat(name, arrays)
    return name


def csv(name, *columns, above=""):
    rows = np.column_stack([column.reshape(len(column), -1) for column in columns])
    np.savetxt(name, rows, "%d", ",", header=above, comments="")
    return name


def emnist(x, y):
    Path("set").mkdir()
    Path("set/emnist-digits-train-images-idx3-ubyte").write_bytes(idx_bytes(x.swapaxes(1, 2)))
    Path("set/emnist-digits-train-labels-idx1-ubyte").write_bytes(idx_bytes(y))
    return "set"


def off_centre(x):
    corners = np.random.default_rng(0).integers(0, 14, (len(x), 2))
    small = (np.asarray(Image.fromarray(image).resize((14, 14))) for image in x)
    return np.array(
        [np.pad(s, ((a, 14 - a), (b, 14 - b))) for s, (a, b) in zip(small, corners, strict=True)]
    )


def on_paper(x, side=28):
    return [
        Image.fromarray(230 - (0.8 * image).astype(np.uint8)).resize((side, side)) for image in x
    ]


def folder(x, y):
    return tiles(Path("scans"), x, y)


SOURCES = {
    "arrays": (lambda x, y: npz("a.npz", X=x, y=y), {}),
    "arrays, deskewed": (lambda x, y: npz("a.npz", X=x / 255, y=y), {"deskew": True}),
    "arrays, prepared": (lambda x, y: npz("a.npz", X=off_centre(x), y=y), {"prepare": True}),
    "small arrays, prepared": (lambda x, y: npz("a.npz", X=x[:, ::2, ::2], y=y), {"prepare": True}),
    "arrays, transposed": (lambda x, y: npz("a.npz", X=x.swapaxes(1, 2), y=y), {"transpose": True}),
    "arrays on paper": (lambda x, y: npz("a.npz", X=255 - x, y=y), {"pixel_range": "255..0"}),
    "arrays, clipped": (lambda x, y: npz("a.npz", X=x, y=y), {"pixel_range": "20..210"}),
    "labels apart": (lambda x, y: csv("a.csv", x) if csv("y.csv", y) else "", {"labels": "y.csv"}),
    "flat by column": (
        lambda x, y: mat("a.mat", X=x.reshape(N, -1, order="F"), y=y),
        {"transpose": True},
    ),
    "flat by row": (lambda x, y: mat("a.mat", X=x.reshape(N, -1), y=y), {"transpose": False}),
    "label_column": (
        lambda x, y: csv("a.csv", y % 2, x.reshape(N, -1)[:, 1:], y),
        {"label_column": "last"},
    ),
    "skip_rows": (lambda x, y: csv("a.csv", y, x, above=",".join("0" * 785)), {"skip_rows": 1}),
    "max_rows": (folder, {"max_rows": 60}),
    "EMNIST": (emnist, {}),
    "EMNIST, left as it is": (emnist, {"transpose": False}),
    "tiles": (folder, {"image_size": 28}),
    "tiles, prepared": (lambda x, y: folder(off_centre(x), y), {"prepare": True}),
    "tiles, transposed": (lambda x, y: folder(x.swapaxes(1, 2).copy(), y), {"transpose": True}),
    "tiles, one on paper": (lambda x, y: folder([*on_paper(x[:1]), *x[1:]], y), {}),
    "tiles, half on paper": (lambda x, y: folder([*on_paper(x[:75]), *x[75:]], y), {}),
    "tiles on paper, kept": (
        lambda x, y: folder(255 - x, y),
        {"prepare": False, "pixel_range": "255..0"},
    ),
    "tiles of 16 shades": (lambda x, y: folder((x / 255 * 16).round().astype(np.uint8), y), {}),
    "photographs, transposed": (lambda x, y: folder(on_paper(x, 90), y), {"transpose": True}),
}


@pytest.mark.parametrize("form", SOURCES)
def test_on_its_own_source_a_model_gives_its_training_answers(digits, form):
    write, settings = SOURCES[form]
    model, images = trained(source := write(*digits[:2]), **settings)
    table, _ = answers(source)
    got = table.iloc[images.rows]
    assert_array_equal(got.Label, model.predict(images.X))
    assert np.abs(got.iloc[:, 1:] - model.predict_proba(images.X)).max(axis=None) < 1e-5


@pytest.mark.parametrize(
    "form", ["arrays, prepared", "arrays, clipped", "tiles, transposed", "flat by column"]
)
def test_new_files_of_its_kind_are_read_as_its_own_were(digits, form):
    write, settings = SOURCES[form]
    model, _ = trained(write(*digits[:2]), **settings)
    Path("scans").exists() and Path("scans").rename("old")
    new = load_images(source := write(*digits[2:]), **settings)
    assert_array_equal(answers(source)[0].Label, model.predict(new.X))
    assert model.score(new.X, new.y) > 0.6


@pytest.mark.parametrize("form", ["flat by column", "tiles, transposed", "EMNIST"])
def test_transpose_does_not_carry_over_to_another_kind_of_file(digits, form):
    write, settings = SOURCES[form]
    model, _ = trained(write(*digits[:2]), **settings)
    Path("b-images-idx3-ubyte").write_bytes(idx_bytes(digits[2]))
    for new in npz("b.npz", X=digits[2]), "b-images-idx3-ubyte":
        assert_array_equal(answers(new)[0].Label, model.predict(digits[2].reshape(N, -1) / 255))


def test_a_flat_matlab_file_is_asked_about_unless_the_model_had_one(digits):
    trained(npz("a.npz", X=digits[0], y=digits[1]))
    with pytest.raises(DigitlabError, match="set transpose"):
        answers(mat("b.mat", X=digits[2].reshape(N, -1)))


@pytest.mark.parametrize("transpose", [None, True, False])
def test_a_loaded_pipeline_takes_images_as_they_are_read_with_no_transpose(digits, transpose):
    model, images = trained(emnist(*digits[:2]), transpose=transpose)
    assert_array_equal(
        load_model("model.npz").predict(load_images("set").X), model.predict(images.X)
    )


@pytest.mark.parametrize("dataset", ["mnist", FASHION])
def test_one_pictures_answer_never_depends_on_the_others(dataset):
    if not Path(dataset).exists() and dataset != "mnist":
        pytest.skip("install Debian's dataset-fashion-mnist")
    model, images = trained(dataset, max_rows=500)
    x = images.X.stored[:60].reshape(-1, 28, 28)
    strangers = [
        Image.fromarray(x[0]).resize((56, 56)),
        *on_paper(x[:2]),
        x[3] // 3,
        0 * x[4],
        25 + x[5] // 2,
        50 + x[5] // 2,
    ]
    pictures = [*strangers, *x]
    names = [f"{i:02}.png" for i in range(len(pictures))]
    together, _ = answers(save(Path("all"), names, pictures))
    assert_array_equal(together.Label[7:], model.predict(images.X[:60]))
    for name in names[:9]:
        assert_allclose(answers(f"all/{name}")[0], together.loc[[name]], atol=1e-5)


def test_a_label_that_the_model_does_not_know_is_named_and_not_scored(digits):
    x, y, new_x, new_y = digits
    model, _ = trained(npz("a.npz", X=x, y=y))
    _, said = answers(npz("b.npz", X=new_x, y=np.where(new_y, new_y, 10)))
    right = (model.predict(new_x.reshape(N, -1) / 255) == new_y)[new_y > 0]
    assert f"{right.mean():.2%} ({right.sum()} of {len(right)})" in said
    assert f"{np.sum(new_y == 0)} with a label that the model does not know (10)" in said


def test_faint_images_are_read_or_called_faint_with_a_setting_that_works(digits):
    x, y, new_x, new_y = digits
    model, _ = trained(npz("a.npz", X=x, y=y))
    faint = (new_x * np.resize([0.5, 0.6, 0.7, 1], (N, 1, 1))).astype(np.uint8)
    expected = model.predict(faint.reshape(N, -1) / 255)
    assert_array_equal(
        answers(save(Path("b"), [f"{i}.png" for i in range(N)], faint))[0].Label, expected
    )
    with pytest.raises(DigitlabError, match=r"They are faint.* --set pixel_range=0\.\.255"):
        answers(npz("b.npz", X=faint, y=new_y))
    assert_array_equal(answers("b.npz", "pixel_range=0..255")[0].Label, expected)
