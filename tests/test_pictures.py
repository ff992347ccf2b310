"""Picture files, for building and for `predict`."""

import re
import struct
import zlib
from string import ascii_uppercase

import numpy as np
import pandas as pd
import pytest
from helpers import encoded, save
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageDraw

from digitlab import LogisticClassifier, load_images, load_model
from digitlab.data.decode.pictures import Pictures
from digitlab.errors import DigitlabError
from digitlab.handwriting.preparation import prepare


def photograph(image, rng):
    """Dark ink, somewhere on tinted, grainy paper in uneven light."""
    side = rng.integers(50, 120)
    sheet = Image.new("L", tuple(side + rng.integers(20, 80, 2)))
    sheet.paste(Image.fromarray(image).resize((side, side)), tuple(rng.integers(0, 20, 2)))
    paper = np.linspace(*rng.uniform(150, 245, 2), sheet.height)[:, None] + rng.normal(
        0, 4, sheet.size[::-1]
    )
    grey = paper * (1 - rng.uniform(0.5, 0.9) * np.asarray(sheet) / 255)
    return Image.fromarray((grey[..., None] * [1, 0.95, 0.8]).clip(0, 255).astype(np.uint8))


@pytest.fixture
def squares(mnist):
    return mnist.X.stored[:2000].reshape(-1, 28, 28)


def prepared(*files):
    pictures = Pictures(list(files), [""] * len(files))
    return np.array(pictures.each(lambda grey: prepare(grey.pixels, 28, 20).ravel()), int)


def test_small_pictures_are_taken_as_they_are_from_folders_lists_and_parquet(
    tmp_path, mnist, squares
):
    y, pictures = mnist.y[:120], list(map(Image.fromarray, squares[:120]))
    names = [f"{'test' if i >= 80 else 'train'}/{y[i]}/{i}.png" for i in range(120)]
    folder = save(tmp_path / "tiles", names, pictures)
    (folder / ".DS_Store").touch()
    (folder / "train/notes.txt").touch()
    data = load_images(folder)
    rows = [names.index(name) for name in data.files]
    assert_array_equal(data.X, mnist.X[rows])
    assert_array_equal(data.y, y[rows])
    assert sorted(rows[: len(data.official_split()[0])]) == list(range(80))
    assert "leaving out 2 hidden or other files" in str(data)

    table = pd.DataFrame({"id": range(120), "name": [f"{i}.png" for i in range(120)], "answer": y})
    table.to_csv(tmp_path / "a.csv", index=False)
    table.to_parquet(tmp_path / "names.parquet")
    cells = [{"bytes": encoded(picture), "path": None} for picture in pictures]
    pd.DataFrame({"image": cells, "label": y}).to_parquet(tmp_path / "a.parquet")
    for data in (
        load_images(tmp_path / "a.csv"),
        load_images(folder, labels=tmp_path / "a.csv"),
        load_images(tmp_path / "a.parquet"),
        load_images(tmp_path / "names.parquet"),
        load_images(folder, labels=tmp_path / "names.parquet"),
    ):
        assert_array_equal(data.X, mnist.X[:120])
        assert_array_equal(data.y, y)

    # A decoded copy must not outlive a change to a picture that the table only names.
    load_images(tmp_path / "a.csv", cache=tmp_path / "cache")
    (folder / names[7]).write_bytes(encoded(pictures[7])[:60])
    with pytest.raises(DigitlabError, match=r"7\.png: the picture is damaged"):
        load_images(tmp_path / "a.csv", cache=tmp_path / "cache")


def test_a_layout_or_a_polarity_that_is_mixed_is_never_taken_as_it_is(tmp_path, mnist, squares):
    pictures = [
        Image.fromarray(255 - image if i % 4 == 0 else image)
        for i, image in enumerate(squares[:80])
    ]
    names = [f"{i % 2}/{i}.png" for i in range(80)]
    mixed = load_images(save(tmp_path / "mixed", names, pictures))
    assert mixed.reading.recipe.prepare
    assert mixed.X.mean(axis=1).max() < 0.3
    wrapped = (f"{'train' if i < 60 else 'test'}_imgs/all/{name}" for i, name in enumerate(names))
    assert load_images(save(tmp_path / "wrapped", wrapped, pictures)).classes == [0, 1]
    by_writer = (f"writer{i % 3}/{name}" for i, name in enumerate(names))
    with pytest.raises(DigitlabError, match="the classes could be its folders"):
        load_images(save(tmp_path / "writers", by_writer, pictures))


@pytest.mark.parametrize("test", ["testSet/testSet", "test", "TestImages/all"])
def test_test_pictures_with_no_classes_are_left_out(tmp_path, squares, test):
    names = [
        f"trainingSet/trainingSet/{i % 3}/{i}.png" if i < 9 else f"{test}/{i}.png"
        for i in range(12)
    ]
    data = load_images(save(tmp_path, names, map(Image.fromarray, squares[:12])))
    assert (len(data), data.classes, data.reading.n_official_train) == (9, [0, 1, 2], None)
    assert "leaving out 3 unlabelled pictures" in str(data)


def test_a_list_with_many_one_hot_columns_is_no_table_of_pixels(tmp_path, mnist, squares):
    names, letters = [f"{i}.png" for i in range(26)], list(ascii_uppercase)
    save(tmp_path, names, map(Image.fromarray, squares[:26]))
    pd.DataFrame(np.eye(26, dtype=int), names, letters).to_csv(tmp_path / "a.csv")
    data = load_images(tmp_path / "a.csv")
    assert list(data.y) == letters
    assert_array_equal(data.X, mnist.X[:26])


def test_every_encoding_of_one_picture_gives_one_image(tmp_path, squares):
    ink = Image.fromarray(squares[0]).resize((150, 150)).crop((-20, 0, 200, 150))
    dark, black = Image.eval(ink, lambda shade: 255 - shade), Image.new("L", ink.size)
    (turned := Image.Exif())[0x0112] = 6
    forms = [
        encoded(dark),
        encoded(ink),
        encoded(dark.convert("P")),
        encoded(Image.fromarray(np.asarray(dark).astype(np.uint16) * 257)),
        encoded(Image.merge("RGBA", [black, black, black, ink])),
        encoded(Image.merge("LA", [Image.new("L", ink.size, 255), ink])),
        encoded(
            dark.transpose(Image.Transpose.ROTATE_90).convert("RGB"),
            "jpeg",
            exif=turned,
            quality=95,
        ),
    ]
    first, *others = prepared(*forms)
    assert np.corrcoef(first, squares[0].ravel())[0, 1] > 0.9
    for other in others:
        assert_allclose(other, first, atol=25)


def test_a_phones_photograph_of_a_thin_line_is_read_and_a_vast_picture_is_not_decoded(
    tmp_path, default_report
):
    photo = Image.linear_gradient("L").resize((4000, 3000)).point(lambda shade: 150 + shade // 3)
    ImageDraw.Draw(photo).line([(1500, 900), (2300, 900), (1800, 2100)], 40, 25)
    x = prepared(encoded(photo, "jpeg")) / 255
    assert load_model(default_report.reports / "models/strokes.npz").predict(x) == [7]

    head = b"IHDR" + struct.pack(">2I5B", 9000, 9000, 8, 0, 0, 0, 0)
    small = encoded(Image.new("L", (1, 1)))
    with pytest.raises(DigitlabError, match="past the limit of 64,000,000"):
        prepared(small[:12] + head + struct.pack(">I", zlib.crc32(head)) + small[33:])


def test_photographs_are_classified_nearly_as_well_as_the_digits_in_them(
    project, mnist, squares, default_report
):
    rng, y = np.random.default_rng(0), mnist.y[:2000]
    names = [f"{'ABCDEFGHIJ'[label]}/{i:04}.jpg" for i, label in enumerate(y)]
    folder = save(project.root / "photos", names, (photograph(image, rng) for image in squares))
    data = load_images(folder)
    data = data[np.argsort([name[2:] for name in data.files])]
    ours, clean = (
        LogisticClassifier().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])
        for X in (data.X, mnist.X[:2000])
    )
    assert ours > clean - 0.03
    with pytest.raises(DigitlabError, match="with prepare: false"):
        load_images(folder, prepare=False)

    out = project.root / "out.csv"
    output = default_report.succeed("predict", folder, "--out", out, "--probabilities")
    assert "with the strokes model" in output
    table = pd.read_csv(out)
    assert list(table)[9:] == [f"P({digit})" for digit in range(10)]
    truth = table.File.map(dict(zip(names, y, strict=True)))
    assert np.mean(table.Label == truth) > 0.97
    assert table.iloc[:, 9:].max(axis=1).mean() == pytest.approx(
        np.mean(table.Label == truth), abs=0.03
    )

    # The folders' names are text labels, and 3, the default k, is none of them.
    project.configure(dataset="photos", max_rows=500)
    project.ran("multiclass_logistic")
    assert project.page("index").count("The same, prepared") > 1
    assert "k must be a class" in project.refuse("build", "binary_ols")
    assert f"{names[1][2:]}: A\n" in project.succeed("predict", folder / names[1])
    assert "of 50), by the folders' names" in project.succeed(
        "predict", folder, "--set", "max_rows=50"
    )


def test_sorted_and_small_data_build_what_they_can(project, mnist):
    frame = pd.DataFrame(mnist.X.stored[:300]).add_prefix("pixel").assign(label=mnist.y[:300])
    frame = frame.drop(frame.index[frame.label == 9][2:]).sort_values("label")
    frame.to_csv(project.root / "a.csv", index=False)
    images = load_images(project.root / "a.csv")
    seed = next(s for s in range(99) if images.split("random", s)[0].stratified)
    project.configure(dataset="a.csv", seed=seed, long_run_epochs=2, n_components=10)
    assert project.succeed("build").count("cannot be fitted: too few rows") == 4
    enough = re.search(r"raise min_lit_images to (\d+)", project.text("diagnostics"))[1]
    assert "not built" not in project.text("index")
    assert project.text("index").count("It cannot be fitted") == 4
    for name in "pooled_glm", "one_layer_network", "multiclass_logistic", "stroke_features":
        assert "a stratified split" in project.text(name)
        assert all(map(all, project.results(name)["data"]["split_counts"].values()))
    assert "too few rows" in project.refuse("build", "diagnostics")
    assert project.ran("diagnostics", "--set", f"min_lit_images={enough}") == ["diagnostics"]

    frame.assign(label=None).to_csv(project.root / "new.csv", index=False)
    output = project.succeed(
        "predict", "new.csv", "--model", str(project.reports / "models/pairwise.npz")
    )
    assert "Accuracy" not in output
    assert list(pd.read_csv(project.root / "submission.csv")) == ["ImageId", "Label"]
