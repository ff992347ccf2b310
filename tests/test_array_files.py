"""The same images give the same arrays from NumPy, MATLAB and IDX files of every layout."""

import gzip
import shutil
import struct
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import N, idx_bytes, unlabelled
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat
from scipy.sparse import csc_array

from digitlab import load_images
from digitlab.data.cache import read_copy, write_copy
from digitlab.errors import DigitlabError
from digitlab.models.pixels import Pixels


@pytest.mark.parametrize(
    ("prefix", "test", "mark", "pack"),
    [("", "t10k", "-", ".gz"), ("", "t10k", ".", ""), ("emnist-digits-", "test", "-", ".gz")],
)
def test_idx(tmp_path, tmp_path_factory, mnist, is_clean, prefix, test, mark, pack):
    for part, rows in ("train", slice(60)), (test, slice(60, N)):
        arrays = {"images": mnist.X.stored[rows].reshape(-1, 28, 28), "labels": mnist.y[rows]}
        if prefix:  # EMNIST's images lie on their sides
            arrays["images"] = arrays["images"].swapaxes(1, 2)
        for kind, array in arrays.items():
            path = tmp_path / f"{prefix}{part}-{kind}{mark}idx{array.ndim}-ubyte{pack}"
            path.write_bytes(gzip.compress(idx_bytes(array)) if pack else idx_bytes(array))
    is_clean(load_images(tmp_path))
    is_clean(load_images(tmp_path, transpose=bool(prefix)))
    shutil.copytree(tmp_path, (above := tmp_path_factory.mktemp("MNIST")) / "raw")
    is_clean(load_images(above))
    (tmp_path / "other-train-images-idx3-ubyte").touch()
    is_clean(load_images(path))
    assert load_images(path).reading.n_official_train == 60


def test_npz(tmp_path, mnist, is_clean):
    x, y = mnist.X.stored[:N].reshape(-1, 28, 28), mnist.y[:N]
    np.savez(tmp_path / "keras.npz", x_test=x[60:], y_test=y[60:], x_train=x[:60], y_train=y[:60])
    np.savez_compressed(tmp_path / "plain.npz", images=x[..., None] / 255, labels=y[:, None])
    np.savez(tmp_path / "openml.npz", images=x.reshape(N, -1).astype(float), labels=y.astype(str))
    for name, official in ("keras", 60), ("plain", None), ("openml", None):
        is_clean(data := load_images(tmp_path / f"{name}.npz"))
        assert data.reading.n_official_train == official


def test_scale_and_polarity_are_read_rightly_or_refused(tmp_path, mnist, is_clean):
    x, y, path = mnist.X.stored[:N], mnist.y[:N], tmp_path / "a.npz"
    for test, runs in (x / 255, "0..1"), (255 - x, "255..0"), ((x / 2.55).round(), "0..100"):
        np.savez(path, x_train=x, y_train=y, x_test=test, y_test=y)
        with pytest.raises(DigitlabError, match=f"x_train runs 0..255, but x_test runs {runs}"):
            load_images(path)
    np.savez(path, images=np.vstack([x[:70], x[70:] / 255]), labels=y)
    with pytest.raises(DigitlabError, match=r"image 70 .* one scale"):
        load_images(path)
    np.savez(path, images=np.vstack([x[:70], 255 - x[70:]]), labels=y)
    with pytest.raises(DigitlabError, match="22% are dark on light"):
        load_images(path)
    np.savez(path, images=220 - x * (200 / 255), labels=y)
    with pytest.raises(DigitlabError, match=r"set pixel_range to 220\.\.20\."):
        load_images(path)
    is_clean(load_images(path, pixel_range="220..20"))
    np.savez(path, images=np.select([x == 0, x == 255], [-0.1, 1.1], x / 255), labels=y)
    is_clean(load_images(path, pixel_range="0..1"))
    rung = np.where((x == 0) & (np.roll(x, 1, axis=1) > 0), -0.05, x / 255)  # as by resampling
    np.savez(path, images=np.where(x == 255, 1.1, rung), labels=y)
    is_clean(load_images(path))
    np.savez(path, images=x / 2.55, labels=y)
    is_clean(load_images(path))


@given(
    order=st.sampled_from("CF"),
    step=st.sampled_from([1, 2, -1]),
    dtype=st.sampled_from(["u1", "<i2", ">i4", "<f4", ">f4", ">f8"]),
    whole=st.booleans(),
)
def test_the_decoded_copy_round_trips(tmp_path_factory, mnist, order, step, dtype, whole):
    values = mnist.X.stored[:20] * (1 if whole else 0.9973)
    array, folder = np.array(values, dtype, order=order), tmp_path_factory.mktemp("copy")
    write_copy(folder / "a", replace(mnist.source, pixels=Pixels(array[::step, ::step], 255)))
    copy = read_copy(folder / "a")
    assert_array_equal(copy.pixels.stored, array[::step, ::step], strict=True)
    assert (list(copy.labels), copy.reading) == (list(mnist.y), mnist.reading)

    np.savez(folder / "a.npz", images=array, labels=mnist.y[:20])
    for _ in "decoded", "from its copy":
        assert_allclose(load_images(folder / "a.npz", cache=folder).X, array / 255, atol=1e-6)


ARRAYS = {
    "any names": lambda x, y: {
        "test_a": x[60:],
        "test_b": y[60:, None],
        "train_a": x[:60],
        "train_b": y[:60, None],
    },
    "no names": lambda x, y: {"arr_0": x[:60], "arr_1": x[60:], "arr_2": y[:60], "arr_3": y[60:]},
    "in columns": lambda x, y: {"data": x.reshape(N, -1).T / 255, "label": y[None]},
    "last axis": lambda x, y: {"data": np.moveaxis(x, 0, 2), "answers": y},
    "one-hot": lambda x, y: {"X": x, "T": np.eye(10)[y]},
    "one-hot, ±1": lambda x, y: {"X": x, "T": 2 * np.eye(10)[y].T - 1},
    "copies": lambda x, y: {"data": x.reshape(N, -1), "images": x, "a": y, "b": np.eye(10)[y]},
    "ids": lambda x, y: {"X": x, "ids": np.arange(N), "answers": y},
    "colour": lambda x, y: {"X": np.stack([x] * 3, axis=1), "y": y},
    "colour, last axis": lambda x, y: {"X": np.stack([x.T.swapaxes(0, 1)] * 3, axis=2), "y": y},
    "other arrays": lambda x, y: {"X": x, "y": y, "writers": y * 0, "mapping": np.ones((10, 2))},
    "one table": lambda x, y: {"all": np.column_stack([y, x.reshape(N, -1)])},
}


@pytest.mark.parametrize("form", ARRAYS)
def test_arrays_are_matched_by_shape(tmp_path, mnist, is_clean, form):
    arrays = ARRAYS[form](mnist.X.stored[:N].reshape(N, 28, 28), mnist.y[:N])
    np.savez(tmp_path / "a.npz", **arrays)
    savemat(tmp_path / "a.mat", arrays)
    is_clean(load_images(tmp_path / "a.npz"))
    is_flat = form in ("in columns", "one table")
    is_clean(load_images(tmp_path / "a.mat", transpose=False if is_flat else None))


def test_matlabs_sparse_and_cell_arrays(tmp_path, mnist, is_clean):
    x, y, cells = mnist.X.stored[:N], mnist.y[:N], np.empty(N, object)
    cells[:] = list(x.reshape(N, 28, 28))
    for images in csc_array(x.astype(float)), cells:
        savemat(tmp_path / "a.mat", {"fea": images, "gnd": y.astype(str).astype(object)})
        is_clean(load_images(tmp_path / "a.mat", transpose=None if images is cells else False))


@pytest.mark.parametrize("order", "CF")
def test_flat_matlab_images_need_transpose(tmp_path, mnist, is_clean, order):
    x, path = mnist.X.stored[:N].reshape(N, 28, 28).reshape(N, -1, order=order), tmp_path / "a.mat"
    for arrays in {"X": x, "y": mnist.y[:N]}, {"all": np.column_stack([mnist.y[:N], x])}:
        savemat(path, arrays)
        with pytest.raises(DigitlabError, match=r"MATLAB usually .* set transpose to true"):
            load_images(path)
        is_clean(load_images(path, transpose=order == "F"))


def test_emnists_own_matlab_file_is_turned_upright(tmp_path, mnist, is_clean):
    x, y = mnist.X.stored[:N].reshape(N, 28, 28).reshape(N, -1, order="F"), mnist.y[:N]
    parts = {
        "train": {"images": x[:60], "labels": y[:60]},
        "test": {"images": x[60:], "labels": y[60:]},
    }
    savemat(tmp_path / "emnist-digits.mat", {"dataset": parts})
    is_clean(load_images(tmp_path / "emnist-digits.mat"))


def test_an_array_for_each_class(tmp_path, mnist):
    parts = {"train": mnist[:200], "test": mnist[200:300]}
    arrays = {f"{n}{c}": p.X.stored[p.y == c] for c in range(10) for n, p in parts.items()}
    savemat(tmp_path / "a.mat", arrays)
    for got, part in zip(
        load_images(tmp_path / "a.mat", transpose=False).split("official"),
        parts.values(),
        strict=True,
    ):
        assert_array_equal(got.X, part.X[np.argsort(part.y, kind="stable")])
        assert_array_equal(got.y, np.sort(part.y))


def test_a_square_number_of_images_in_columns_is_shown_by_the_labels_or_the_model(tmp_path, mnist):
    np.save(path := tmp_path / "x.npy", mnist.X.stored[:100].T)
    pd.Series(mnist.y[:100], name="digit").to_csv(tmp_path / "y.csv", index=False)
    assert_array_equal(load_images(path, labels=tmp_path / "y.csv").X, mnist.X[:100])
    assert_array_equal(unlabelled(path), mnist.X.stored[:100])


def test_idx_files_are_known_by_their_content(tmp_path, mnist, is_clean):
    (tmp_path / "X_mine").write_bytes(
        gzip.compress(idx_bytes(mnist.X.stored[:N].reshape(N, 28, 28)))
    )
    (tmp_path / "README").write_text("Digits")
    wide = np.column_stack([mnist.y[:N], np.full((N, 7), 999)]).astype(">i4")  # as QMNIST has them
    (tmp_path / "answers").write_bytes(idx_bytes(mnist.y[:N]))
    is_clean(load_images(tmp_path))
    (tmp_path / "answers").write_bytes(b"\0\0\x0c\x02" + struct.pack(">2I", N, 8) + wide.tobytes())
    with pytest.raises(DigitlabError, match="no labels"):  # eight columns alone are no evidence
        load_images(tmp_path)
    (tmp_path / "answers").rename(tmp_path / "qmnist-train-labels-idx2-int")
    (tmp_path / "X_mine").rename(tmp_path / "qmnist-train-images-idx3-ubyte.gz")
    is_clean(load_images(tmp_path))


def test_one_image_alone_can_be_labelled(tmp_path, mnist):
    for shape in (28, 28), (784,), (1, 784):
        np.save(tmp_path / "a.npy", mnist.X.stored[0].reshape(shape))
        assert_array_equal(unlabelled(tmp_path / "a.npy"), mnist.X.stored[:1])


@pytest.mark.parametrize("name", ["pixels.npy", "labels.npy", "first_copy.npy", "about.json"])
def test_a_damaged_copy_is_not_trusted(tmp_path, mnist, name):
    expected = load_images(max_rows=3000, cache=tmp_path)
    [path] = tmp_path.glob(f"*/{name}")
    content = bytearray(path.read_bytes())
    content[-2000:] = bytes(2000)
    path.write_bytes(content if name != "about.json" else path.read_bytes().replace(b"255", b"155"))
    data = load_images(max_rows=3000, cache=tmp_path)
    assert_array_equal(data.X, mnist.X[:3000])
    assert_array_equal(data.y, mnist.y[:3000])
    assert_array_equal(data.split()[1].rows, expected.split()[1].rows)
