"""Nothing is inferred but from evidence. Each file here is one that a guess would misread."""

import json
from itertools import product
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow
import pytest
from helpers import N, encoded, idx_bytes, save, tiles
from numpy.testing import assert_array_equal
from PIL import Image
from pyarrow import parquet
from scipy.io import savemat

from digitlab import load_images
from digitlab.data.names import part_of
from digitlab.errors import DigitlabError


@pytest.fixture
def x(mnist):
    return mnist.X.stored[:N].reshape(N, 28, 28)


@pytest.fixture
def y(mnist):
    return mnist.y[:N]


def write_idx(folder, images, labels, prefix=""):
    folder.mkdir()
    (folder / f"{prefix}train-images-idx3-ubyte").write_bytes(idx_bytes(images))
    (folder / f"{prefix}train-labels-idx{labels.ndim}-ubyte").write_bytes(idx_bytes(labels))
    return folder


def in_file_order(data):
    """Of a folder of `tiles`."""
    return data[np.argsort([name[-8:] for name in data.files], kind="stable")]


def test_only_its_publishers_names_make_a_set_emnist(tmp_path, x, y, is_clean, frame):
    is_clean(load_images(write_idx(tmp_path / "simplemnist", x, y)))
    is_clean(load_images(write_idx(tmp_path / "emnist", x, y, "emnist-like-")))
    frame.to_csv(tmp_path / "emnist-upright-train.csv", index=False)
    is_clean(load_images(tmp_path / "emnist-upright-train.csv"))
    many = np.resize(x[:, 10:14, 10:14], (20800, 4, 4))  # as many as EMNIST has test letters
    data = load_images(write_idx(tmp_path / "a", many, np.resize(y, 20800)), pixel_range="0..255")
    assert_array_equal(data.X.stored, many.reshape(-1, 16))


def test_wide_ink_does_not_turn_an_image(tmp_path, x, y):
    wide = x.swapaxes(1, 2).reshape(N, -1)
    savemat(tmp_path / "a.mat", {"X": wide, "y": y, "mean": x[0]})
    with pytest.raises(DigitlabError, match="set transpose"):
        load_images(tmp_path / "a.mat")
    assert_array_equal(load_images(tmp_path / "a.mat", transpose=False).X.stored, wide)


def test_eight_one_hot_columns_in_idx_are_eight_classes(tmp_path, x, y):
    data = load_images(write_idx(tmp_path / "a", x[y < 8], np.eye(8)[y[y < 8]]))
    assert_array_equal(data.y, y[y < 8])


def test_unnamed_arrays_keep_their_order_and_make_no_official_split(tmp_path, x, y, is_clean):
    np.savez(tmp_path / "a.npz", x[:20], y[:20], x[20:], y[20:])
    is_clean(data := load_images(tmp_path / "a.npz"))
    assert data.reading.n_official_train is None


def test_a_part_is_named_by_a_word():
    names = "x_train", "Xtrain", "trainlab", "X_tr", "valX", "t10k-images", "TestImages", "yte"
    assert list(map(part_of, names)) == [0, 0, 0, 0, 1, 2, 2, 2]
    assert {part_of(name) for name in ("latest", "strain", "interval", "contest", "tree")} == {None}


@pytest.mark.parametrize("first", [0, 1])
def test_shuffled_ids_are_never_ignored(tmp_path, frame, is_clean, first):
    labels = pd.DataFrame({"ImageId": np.arange(N) + first, "Label": frame.pop("label")})
    frame.to_csv(tmp_path / "x.csv", index=False)
    labels.to_csv(tmp_path / "y.csv", index=False)
    is_clean(load_images(tmp_path / "x.csv", labels=tmp_path / "y.csv"))
    labels.sample(frac=1, random_state=0).to_csv(tmp_path / "y.csv", index=False)
    with pytest.raises(DigitlabError, match="out of order"):
        load_images(tmp_path / "x.csv", labels=tmp_path / "y.csv")


def test_ids_of_any_form_are_joined_by_or_else_must_be_in_order(tmp_path, frame, x, is_clean):
    labels, images, path = frame.pop("label"), tmp_path / "x.csv", tmp_path / "y.csv"
    for ids in 1000 + 3 * np.arange(N), [f"img_{i}" for i in range(N)]:
        table = pd.DataFrame({"id": ids, "label": labels})
        frame.to_csv(images, index=False)
        table.to_csv(path, index=False)
        is_clean(load_images(images, labels=path))
        table.sample(frac=1, random_state=0, ignore_index=True).to_csv(path)  # after pandas' index
        with pytest.raises(DigitlabError, match="out of order"):
            load_images(images, labels=path)
        frame.assign(id=ids).to_csv(images)
        np.savez(tmp_path / "x.npz", images=x, ids=ids)
        is_clean(load_images(images, labels=path))
        is_clean(load_images(tmp_path / "x.npz", labels=path))
    np.save(tmp_path / "x.npy", x)
    labels.sample(frac=1, random_state=0).to_frame().to_parquet(tmp_path / "y.parquet")
    with pytest.raises(DigitlabError, match="out of order"):
        load_images(tmp_path / "x.npy", labels=tmp_path / "y.parquet")


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        (lambda x, y: {"x_train": x, "y_train": y[1:], "x_test": x[:9], "y_test": y[:9]}, "has 89"),
        (lambda x, y: {"a": x[:60], "b": y[:60], "c": x[60:] // 3, "d": y[60:]}, "one scale"),
        (lambda x, y: {"images": x, "X": y % 2, "Y": y % 3, "character": y}, "Set label_column"),
    ],
)
def test_arrays_that_do_not_add_up_are_refused(tmp_path, x, y, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays(x, y))
    with pytest.raises(DigitlabError, match=cause):
        load_images(tmp_path / "a.npz")


def test_labels_past_max_rows_may_be_missing_and_fractions_are_no_classes(tmp_path, frame, y):
    frame.assign(label=frame.label.where(frame.index < 60)).to_csv(tmp_path / "a.csv", index=False)
    assert_array_equal(load_images(tmp_path / "a.csv", max_rows=60).y, y[:60])
    frame.assign(label=y / 10).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(DigitlabError, match="not a whole number"):
        load_images(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("classes", "loose"), [("train", "pred"), ("", "testing"), ("", "val/images")]
)
def test_a_part_is_never_taken_for_a_class(tmp_path, x, y, classes, loose):
    tiles(tmp_path / classes, x, y)
    with pytest.raises(DigitlabError, match="could be a class"):
        load_images(tiles(tmp_path, x[:3], [loose] * 3))


def test_a_coordinate_is_not_the_label(tmp_path, frame, is_clean):
    label = frame.pop("label")
    frame.assign(x=np.arange(N) % 9, y=np.arange(N) // 9, character=label).to_csv(
        tmp_path / "a.csv"
    )
    with pytest.raises(DigitlabError, match="Set label_column"):
        load_images(tmp_path / "a.csv")
    is_clean(load_images(tmp_path / "a.csv", label_column="character"))


def test_label_column_settles_a_table_of_any_headings(tmp_path, frame, is_clean):
    names = ["".join(word) for n in (1, 2, 3) for word in product("qwertyuiop", repeat=n)]
    frame.set_axis(["class", *names[:784]], axis=1).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(DigitlabError, match="label_column"):
        load_images(tmp_path / "a.csv")
    is_clean(load_images(tmp_path / "a.csv", label_column="class"))


def test_a_test_folder_beside_the_classes_is_the_official_test_part(tmp_path, x, y):
    tiles(tmp_path, x[:60], y[:60])
    tiles(tmp_path / "test", x[60:], y[60:])
    data = load_images(tmp_path)
    assert data.classes == list(range(10))
    assert_array_equal(
        in_file_order(data[data.reading.n_official_train :]).X.stored, x[60:].reshape(30, -1)
    )


def test_train_may_be_a_class_but_loose_test_pictures_could_be_either(tmp_path, x, y):
    assert load_images(tiles(tmp_path, x, np.where(y < 5, "bus", "train"))).classes == [
        "bus",
        "train",
    ]
    with pytest.raises(DigitlabError, match="could be a class, or test pictures"):
        load_images(tiles(tmp_path, x[:3], ["test"] * 3))


def test_max_rows_of_sorted_data_draws_every_class_in_proportion(project, mnist):
    x, y = mnist.X.stored[:400].reshape(-1, 28, 28), mnist.y[:400]
    everything = load_images(tiles(project.root / "tiles", x, y))
    for n in 120, 390:
        data = load_images(project.root / "tiles", max_rows=n)
        assert len(data) == n
        assert np.abs(data.class_counts - n * everything.class_counts / 400).max() < 1.5
        assert_array_equal(data.X, everything.X[data.rows])
        assert_array_equal(data.files, everything.files[data.rows])
    project.configure(dataset="tiles", max_rows=120)
    project.ran("multiclass_logistic", "stroke_features")
    assert "120 of 400 drawn from the classes in proportion" in project.text("index")
    suspects = pd.read_csv(project.reports / "tables/stroke_features/suspect_labels.csv")
    assert_array_equal(suspects.file, everything.files[suspects.row])
    assert_array_equal(load_images(max_rows=500).rows, range(500))


CODES = ["0", "00", "01", "1", "007", "7", "1e2", "100", "2", "3"]
SYLLABLES = ["KA", "KI", "KU", "KE", "KO", "NA", "NI", "NU", "NE", "null"]


@pytest.mark.parametrize(
    "names", [CODES, ["30E2", "3000"] * 5, ["True", "False"] * 5, ["1", "1,000"] * 5, SYLLABLES]
)
def test_labels_are_text_until_all_are_plainly_whole_numbers(tmp_path, frame, x, y, names):
    labels = np.array(names)[y]
    assert_array_equal(in_file_order(load_images(tiles(tmp_path / "tiles", x, labels))).y, labels)
    if names is SYLLABLES:  # in a cell, NA may as well be a missing label
        return
    table = frame.assign(label=labels)
    table.to_csv(tmp_path / "first.csv", index=False)
    table.iloc[:, ::-1].rename(columns={"label": "code"}).to_csv(tmp_path / "last.csv")
    table.to_csv(tmp_path / "bare.csv", index=False, header=False)
    table.to_parquet(tmp_path / "a.parquet")
    np.savez(tmp_path / "a.npz", images=x, labels=labels)
    for name in "first.csv", "last.csv", "bare.csv", "a.parquet", "a.npz":
        assert_array_equal(load_images(tmp_path / name).y, labels)
    table.label.to_csv(tmp_path / "y.csv", index=False)
    np.save(tmp_path / "x.npy", x)
    assert_array_equal(load_images(tmp_path / "x.npy", labels=tmp_path / "y.csv").y, labels)


def test_k_may_be_a_code_or_a_number_with_a_zero_in_front(project, x, y):
    tiles(project.root / "codes", x, np.array(CODES)[y])
    cell = "from digitlab import load_images\nprint('found', sum(load_images(dataset).y == k))"
    project.notebook("01_a", cell, parameters="k = 3\ndataset = 'mnist'")
    project.ran("--set", "dataset=codes", "--set", "k=007")
    assert f"found {np.sum(y == 4)}" in project.text("a")
    project.ran("--set", "k=08")
    assert "found 6825" in project.text("a")


def shard(path, images, positions):
    """As Hugging Face writes it: the column holds positions in a list of names."""
    cells = [{"bytes": encoded(Image.fromarray(image)), "path": None} for image in images]
    features = {"image": {"_type": "Image"}, "label": {"names": list("9876543210")}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    path.parent.mkdir(exist_ok=True)
    table = pyarrow.table({"image": cells, "label": positions})
    parquet.write_table(table.replace_schema_metadata(metadata), path)
    return path


@pytest.mark.parametrize("nothing", [-1, None])
def test_hugging_faces_names_are_the_labels(tmp_path, x, y, nothing):
    known = np.arange(N) % 10 > 0
    data = load_images(shard(tmp_path / "a.parquet", x, np.where(known, 9 - y, nothing).tolist()))
    assert_array_equal(data.y, y[known])
    assert_array_equal(data.X.stored, x[known].reshape(-1, 784))
    assert_array_equal(data.rows, np.flatnonzero(known))
    assert data.reading.left_out == ["9 unlabelled images"]


def test_a_folder_of_shards_is_one_set_and_a_lone_shard_says_that_it_is_one(
    tmp_path, x, y, is_clean
):
    for name, rows in (
        ("test-00000-of-00001", slice(60, N)),
        ("train-00001-of-00002", slice(30, 60)),
    ):
        shard(tmp_path / f"data/{name}.parquet", x[rows], 9 - y[rows])
    assert "only 1 of the 2 train shards" in str(load_images(tmp_path))
    lone = shard(tmp_path / "data/train-00000-of-00002.parquet", x[:30], 9 - y[:30])
    assert "only 1 of the 2 train shards" in str(load_images(lone))
    save(tmp_path, ["logo.png"], x[:1])
    is_clean(data := load_images(tmp_path))
    assert data.reading.n_official_train == 60
    assert "only" not in str(data)


def test_test_images_with_no_labels_are_left_out_and_named(tmp_path, x, y, is_clean):
    for more in {"test_ids": np.arange(20)}, {"test_labels": np.full(20, -1)}:
        np.savez(tmp_path / "a.npz", train=x, train_labels=y, test=x[:20, ::-1], **more)
        is_clean(load_images(tmp_path / "a.npz"))
    np.savez(tmp_path / "a.npz", train=x, train_labels=y[:, None], test=x[:20, ::-1])
    is_clean(data := load_images(tmp_path / "a.npz"))
    assert (data.reading.left_out, data.reading.n_official_train) == (
        ["20 unlabelled images (all of test)"],
        None,
    )


def test_strokes_along_the_border_are_not_paper(tmp_path, mnist):
    pictures = map(Image.fromarray, mnist.X.stored[60000:62000].reshape(-1, 28, 28))
    full = [np.asarray(p.crop(p.getbbox()).resize((16, 16), Image.BILINEAR)) > 60 for p in pictures]
    np.savetxt(tmp_path / "a.txt", np.c_[np.reshape(full, (2000, -1)), mnist.y[60000:62000]], "%d")
    assert_array_equal(load_images(tmp_path / "a.txt").X, np.reshape(full, (2000, -1)))


@pytest.mark.parametrize(("on_disk", "listed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_file_names_match_in_either_unicode_form(tmp_path, x, y, is_clean, on_disk, listed):
    names = [f"été/é{i}.png" for i in range(N)]
    folder = save(tmp_path / "a", [normalize(on_disk, name) for name in names], x)
    table = pd.DataFrame({"file": [normalize(listed, name) for name in names], "label": y})
    table.to_csv(tmp_path / "list.csv", index=False)
    is_clean(load_images(tmp_path / "list.csv"))
    is_clean(load_images(folder, labels=tmp_path / "list.csv"))
    table.assign(file=[name[name.index("/") + 1 : -4] for name in table.file])[::-1].to_csv(
        tmp_path / "ids.csv", index=False
    )
    is_clean(load_images(folder, labels=tmp_path / "ids.csv"))


def test_hidden_and_thumbnail_folders_are_left_out_and_counted(tmp_path, x, y):
    tiles(tmp_path, x, y)
    save(
        tmp_path,
        ["@eaDir/a.png", "3/@eaDir/0007.png/SYNOFILE_THUMB_M.jpg", "3/.thumbnails/a.png"],
        x[:3],
    )
    data = load_images(tmp_path)
    assert (len(data), data.reading.left_out) == (N, ["3 hidden or thumbnail folders"])
    (tmp_path / "3/0007.png").write_text("<!DOCTYPE html>")
    with pytest.raises(DigitlabError, match=r"0007\.png: this is a web page"):
        load_images(tmp_path)
