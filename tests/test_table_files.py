"""The same images give the same arrays from every form of table that people save them in."""

import csv
import io
import zipfile
from compression import zstd

import numpy as np
import pandas as pd
import pyarrow
import pytest
from helpers import FASHION, N, unlabelled
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

from digitlab import load_images
from digitlab.errors import DigitlabError


def text(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


def named(frame, label, pixels):
    return frame.set_axis([label, *pixels], axis=1)


def last(frame):
    return frame.iloc[:, [*range(1, frame.shape[1]), 0]]


def scaled(frame, low, high):
    return pd.concat([frame.label, frame.iloc[:, 1:] / 255 * (high - low) + low], axis=1)


def one_hot(frame):
    return frame.iloc[:, 1:].join(pd.get_dummies(frame.label, prefix="is", dtype=int))


def by_place(frame, heading):
    return named(frame, "label", [heading.format(*place) for place in np.ndindex(28, 28)])


def packed(frame, join):
    return frame[["label"]].assign(pixels=list(map(join, frame.to_numpy(str)[:, 1:])))


FROM_1 = [f"pixel{i}" for i in range(1, 785)]
FORMS = {
    "kaggle": text,
    "1x1": lambda f: text(named(f, "label", [f"{r + 1}x{c + 1}" for r, c in np.ndindex(28, 28)])),
    "from pixel1": lambda f: text(named(f, "label", FROM_1)),
    "openml": lambda f: text(last(named(f, "class", FROM_1)), quoting=csv.QUOTE_NONNUMERIC),
    "no header, label first": lambda f: text(f, header=False),
    "no header, label last": lambda f: text(last(f), header=False),
    "pandas index": lambda f: text(f, index=True),
    "shuffled pandas index": lambda f: text(last(f).set_axis(np.arange(N) * 37 % N), index=True),
    "pandas index, no header": lambda f: text(f, index=True, header=False),
    "two indexes": lambda f: text(f.rename_axis("Unnamed: 0").reset_index(), index=True),
    "numbers for a header": lambda f: text(f.set_axis(range(785), axis=1)),
    "numbers, the label's apart": lambda f: text(last(f).set_axis([*range(784), 0], axis=1)),
    "R's write.table": lambda f: text(f, sep=" ", index=True, index_label=False),
    "R's V1, V2": lambda f: text(last(f).set_axis([f"V{i + 1}" for i in range(785)], axis=1)),
    "label in another language": lambda f: text(last(f).rename(columns={"label": "цифра"})),
    "a column after the pixels": lambda f: text(f.assign(fold=np.arange(N) % 5)),
    "a column among the pixels": lambda f: text(f.assign(pixel4x=1).sort_index(axis=1)),
    "one-hot, no header": lambda f: text(one_hot(f), header=False, sep=" "),
    "one-hot in front": lambda f: text(one_hot(f).iloc[:, [*range(-10, 784)]], header=False),
    "get_dummies": lambda f: text(pd.get_dummies(f.assign(writer=1), columns=["label"])),
    "one-hot, headed": lambda f: text(one_hot(f).iloc[:, ::-1]),
    "x0y0, sorted as text": lambda f: text(by_place(f, "x{1}y{0}").sort_index(axis=1)),
    "x0y0, column by column": lambda f: text(by_place(f, "x{1:02}y{0:02}").sort_index(axis=1)),
    "row0_col0, sorted as text": lambda f: text(by_place(f, "row{0}_col{1}").sort_index(axis=1)),
    "columns sorted as text": lambda f: text(f.sort_index(axis=1)),
    "semicolons": lambda f: text(f, sep=";"),
    "tabs": lambda f: text(f, sep="\t"),
    "comma and space": lambda f: text(f).replace(",", ", "),
    "decimal commas": lambda f: text(scaled(f, 0, 1), sep=";", decimal=","),
    "quoted decimal commas": lambda f: text(scaled(f, 0, 1), decimal=","),
    "BOM and CRLF": lambda f: "\ufeff" + text(f, lineterminator="\r\n"),
    "BOM, no header": lambda f: "\ufeff" + text(f, header=False),
    "empty rows": lambda f: "\n" + text(f).replace("\n", "\n" + "," * 784 + "\n\n"),
    "trailing separator": lambda f: text(f).replace("\n", ",\n"),
    "title": lambda f: "My digits; scanned, 2024\n\n" + text(f),
    "padded title": lambda f: "2024" + ";" * 784 + "\n" + text(f, sep=";"),
    "title, no header": lambda f: "My digits\n" + text(f, header=False),
    "Label": lambda f: text(f.rename(columns={"label": " Label"})),
    "labels as 3E+00": lambda f: text(f.assign(label=f.label.map("{:.0E}".format))),
    "labels as 3.0": lambda f: text(f.astype({"label": float})),
    'labels as "3"': lambda f: text(f.astype({"label": str}), quoting=csv.QUOTE_NONNUMERIC),
    "0..1 to three decimals": lambda f: text(scaled(f, 0, 1), float_format="%.3f"),
    "-1..1, spaces": lambda f: text(scaled(f, -1, 1), sep=" ", header=False).replace("\n", " \n"),
    "pixels in one cell": lambda f: text(packed(f, " ".join).assign(Usage="Training, all")),
    "pixels in one cell, no header": lambda f: text(packed(f, " ".join), header=False),
    "a list in one cell": lambda f: text(last(packed(f, lambda row: list(map(int, row))))),
    "a list in one cell, tabs": lambda f: text(packed(f, lambda r: list(map(int, r))), sep="\t"),
    "an array in one cell": lambda f: text(packed(f, lambda row: row.astype(int).reshape(28, 28))),
    "a label with no known heading, and a remark": lambda f: text(
        packed(f, " ".join).rename(columns={"label": "emotion"}).assign(Remarks="checked")
    ),
    "a box beside the pixels": lambda f: text(packed(f, " ".join).assign(box="[0, 0, 28, 28]")),
    "a list with no spaces, tabs": lambda f: text(
        packed(f, lambda r: f"[{','.join(r)}]"), sep="\t"
    ),
    "both decimal marks": lambda f: text(scaled(f, 0, 1), sep=";").replace(".", ",", 30000),
    "an image that pandas took for headings": lambda f: text(
        pd.read_csv(io.StringIO(text(pd.concat([f[:1], f]), header=False)))
    ),
    "a line break in a remark": lambda f: text(f.assign(note='two\nlines, 5" wide')),
    "a title with a stray quote": lambda f: '"Digits from a 5 inch disk\n' + text(f),
    "one late trailing separator": lambda f: text(f).rstrip() + ",\n",
    "savetxt, with a header": lambda f: "# " + text(f, sep=" "),
    "savetxt": lambda f: text(f.astype(float), sep=" ", header=False, float_format="%.18e"),
}


@pytest.mark.parametrize("form", FORMS)
def test_text(tmp_path, frame, is_clean, form):
    (tmp_path / "a.csv").write_bytes(FORMS[form](frame).encode())
    is_clean(load_images(tmp_path / "a.csv"))


def test_archives(tmp_path, frame, is_clean):
    frame.to_csv(tmp_path / "a.csv.gz", index=False)
    is_clean(load_images(tmp_path / "a.csv.gz"))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data/train.csv", text(frame))
        archive.writestr("__MACOSX/data/._train.csv", "\0")
    is_clean(load_images(tmp_path / "a.zip"))


@pytest.mark.skipif(not FASHION.exists(), reason="install Debian's dataset-fashion-mnist")
def test_fashion_mnist_as_idx_and_as_csv_with_ink_in_its_corners(tmp_path):
    data = load_images(FASHION)
    assert (len(data), data.reading.n_official_train, data.is_mnist) == (70000, 60000, False)
    for columns in (data.y, data.X.stored), (data.X.stored, data.y):
        np.savetxt(tmp_path / "a.csv", np.column_stack(columns)[:900], "%d", ",")
        assert_array_equal(load_images(tmp_path / "a.csv").y, data.y[:900])


@pytest.mark.parametrize("label_first", [True, False])
@pytest.mark.parametrize("divisor", [1, 16])
def test_scikit_learns_digits_without_a_header(tmp_path, label_first, divisor):
    x, y = load_digits(return_X_y=True)
    np.savetxt(
        tmp_path / "a", np.column_stack([y, x / divisor] if label_first else [x / divisor, y])
    )
    data = load_images(tmp_path / "a")
    assert_array_equal(data.X.scaled(), x / 16)
    assert_array_equal(data.y, y)


def test_usps_keeps_its_shades_and_classes_need_not_start_at_zero(tmp_path):
    x, y = np.random.default_rng(0).uniform(-1, 1, (N, 256)).round(3), np.arange(N) % 3 * 5 - 1
    np.savetxt(tmp_path / "zip.train", np.column_stack([y, x]), "%.4f", newline=" \n")
    data = load_images(tmp_path / "zip.train")
    assert_allclose(data.X.scaled(), (x + 1) / 2, atol=1e-7)
    assert (data.classes, data.X.side, data.reading.recipe.pixel_range) == ([-1, 4, 9], 16, (-1, 1))


def test_settings_override_each_decision(tmp_path, frame, is_clean):
    turned = 1000 - frame.iloc[:, 1:].to_numpy(int).reshape(N, 28, 28).swapaxes(1, 2) * 2
    table = pd.DataFrame(turned.reshape(N, -1)).add_prefix("p")
    table = pd.concat(
        [pd.DataFrame({"answer": frame.label, "class": 7, "writer": 1}), table], axis=1
    )
    (tmp_path / "a.csv").write_text(text(frame[:2]) + text(table) + text(table, header=False))
    settings = {"skip_rows": 3, "max_rows": N, "image_size": 28, "pixel_range": "1000..490"}
    for column in "answer", "first", "1":
        is_clean(load_images(tmp_path / "a.csv", label_column=column, transpose=True, **settings))


@pytest.mark.parametrize("image_size", [None, 28])
def test_a_second_label_is_named_and_never_becomes_a_pixel(tmp_path, frame, is_clean, image_size):
    frame.rename(columns={"label": "digit"}).assign(target=1 * (frame.label == 3)).to_csv(
        tmp_path / "a.csv", index=False
    )
    with pytest.raises(DigitlabError, match=r"column 1 \(digit\), column 786 \(target\)"):
        load_images(tmp_path / "a.csv")
    is_clean(data := load_images(tmp_path / "a.csv", label_column="digit", image_size=image_size))
    assert str(data).endswith("leaving out column 786 (target)")


@pytest.mark.parametrize(
    ("change", "column"),
    [
        (lambda f: text(one_hot(f), header=False), "last"),
        (lambda f: text(f.assign(fold=np.arange(N) % 5), header=False), "first"),
        (lambda f: text(f.assign(fold=np.arange(N) % 5).drop(columns="pixel9")), "label"),
    ],
)
def test_no_setting_drops_columns_by_their_position(tmp_path, frame, change, column):
    (tmp_path / "a.csv").write_text(change(frame))
    with pytest.raises(DigitlabError, match="does not show which"):
        load_images(tmp_path / "a.csv", label_column=column, image_size=28)


@pytest.mark.parametrize(
    "name", ["a.csv.xz", "a.csv.bz2", "a.csv.zip", "a.csv.tar.gz", "a.zst", "a.parquet"]
)
def test_other_compressions_and_parquet(tmp_path, frame, is_clean, name):
    if name == "a.parquet":
        frame.set_axis(np.arange(N) * 7).to_parquet(tmp_path / name)
    elif name == "a.zst":
        (tmp_path / name).write_bytes(pyarrow.compress(text(frame).encode(), "zstd", asbytes=True))
    else:
        frame.to_csv(tmp_path / name, index=False)
    is_clean(load_images(tmp_path / name))


def test_zstandard_arrays_are_read_and_damage_is_named(tmp_path, frame, is_clean):
    np.save(array := io.BytesIO(), frame.to_numpy(np.uint8))
    (path := tmp_path / "a.npy.zst").write_bytes(packed := zstd.compress(array.getvalue()))
    is_clean(load_images(path))
    for damaged in packed[:-20], packed[:4] + b"\xff" * 99:
        path.write_bytes(damaged)
        with pytest.raises(DigitlabError, match="cut short"):
            load_images(path)


@pytest.mark.parametrize("header", [True, False])
def test_text_labels_beside_a_column_of_file_names(tmp_path, frame, mnist, header):
    letters = np.array(["0", "1", "2", "3", "4", "5", "6", "D, or d", "na", "猫"])[
        frame.pop("label")
    ]
    frame.insert(0, "letter", letters)
    frame.insert(0, "file", [f"scan {i}.png" for i in range(N)])
    (tmp_path / "a.csv").write_text(text(frame, header=header), "utf-8")
    data = load_images(tmp_path / "a.csv")
    assert_array_equal(data.X, mnist.X[:N])
    assert list(data.y) == list(letters)
    assert (data.label("na"), data.label(3)) == ("na", "3")
    assert "leaving out column 1" in str(data)


@pytest.mark.parametrize("shape", [(784,), (28, 28), (1, 28, 28), (28, 28, 3), "text"])
def test_a_parquet_column_of_images_under_a_repeated_index(tmp_path, mnist, is_clean, shape):
    rows = mnist.X.stored[:N]
    images = [
        " ".join(map(str, r))
        if shape == "text"
        else r.repeat(np.prod(shape) // 784).reshape(shape).tolist()
        for r in rows
    ]
    table = pd.DataFrame({"image": images, "label": mnist.y[:N]}, np.arange(N) % 60)
    hot, tags = list(np.eye(10)[table.label]), [["scan"] * (i % 3) for i in range(N)]
    lists = table.assign(label=hot, tags=tags), table.assign(label=list(mnist.y[:N, None]))
    for form in table, table.assign(file="a.png"), table.set_index("label"), *lists:
        form.to_parquet(tmp_path / "a.parquet")
        is_clean(load_images(tmp_path / "a.parquet"))


@pytest.mark.parametrize("shape", [(28, 24), (16, 4), (28, 28, 4), (96, 96)])
def test_a_list_that_is_no_small_square_is_refused(tmp_path, shape):
    images = np.random.default_rng(0).integers(0, 256, (8, *shape)).tolist()
    pd.DataFrame({"image": images, "label": [0, 1] * 4}).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(DigitlabError, match="a square image of up to 64×64"):
        load_images(tmp_path / "a.parquet")


def test_one_row_with_a_box_can_be_labelled(tmp_path, mnist):
    row = {"image": list(mnist.X.stored[:1]), "box": [[0, 0, 28, 28]]}
    pd.DataFrame(row).to_parquet(path := tmp_path / "a.parquet")
    assert_array_equal(unlabelled(path), mnist.X.stored[:1])


def test_labels_stay_text_if_any_batch_of_rows_has_a_word(tmp_path, frame, monkeypatch):
    monkeypatch.setattr("digitlab.data.decode.text.BATCH_CELLS", 785 * 40)
    labels = [f"003{label}" for label in frame.label[:80]] + ["004A"] * 10
    frame.assign(label=labels).to_csv(tmp_path / "a.csv", index=False)
    assert list(load_images(tmp_path / "a.csv").y) == labels


def test_y_among_one_hot_letters_is_not_the_label(tmp_path, frame):
    letters = np.array(list("QRSTUVWXYZ"))[frame.pop("label")]
    frame.join(pd.get_dummies(letters, dtype=int)).to_csv(tmp_path / "a.csv", index=False)
    assert list(load_images(tmp_path / "a.csv").y) == list(letters)


def test_emnists_csv_is_turned_upright(tmp_path, frame, is_clean):
    frame.iloc[:, 1:] = frame.to_numpy()[:, 1:].reshape(N, 28, 28).swapaxes(1, 2).reshape(N, -1)
    frame.to_csv(path := tmp_path / "emnist-digits-train.csv", header=False, index=False)
    is_clean(load_images(path))
